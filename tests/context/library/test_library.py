import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from cltree.context.library.agentfile import load_agentfile
from cltree.context.library.catalogue import Library
from cltree.context.library.fields import TOOLS
from cltree.context.render.outputs import File, JsonEntry, Region
from cltree.context.render.renderer import render

MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
SCHEMA = 'datasource db {\n  provider = "sqlite"\n  url = "file:a"\n}\n'
SLEEPER = "import time\n\n\n{}def route():\n    time.sleep(1)\n"
# The file that each check reads, a good text and a bad one.
CHECKS = {
    "prisma": ("schema.prisma", SCHEMA, SCHEMA + "BROKEN\n"),
    "k8s": ("web.yaml", MANIFEST, MANIFEST + "data: [BROKEN\n"),
    "nestjs": ("a.ts", "export {};\n", "BROKEN(\n"),
    "nextjs": ("a.tsx", "export {};\n", "BROKEN(\n"),
    "fastapi": ("a.py", SLEEPER.format(""), SLEEPER.format("async ")),
    "python-uv": ("a.py", "a = 1\n", "a = BROKEN\n"),
    "docker-compose": ("compose.yaml", "services: {a: {image: a}}\n", "BROKEN: 1\n"),
}
STAND_IN = """#!/bin/sh
for argument; do
  [ -d "$argument" ] && grep -r BROKEN "$argument" >&2 && exit 1
  [ -f "$argument" ] && grep BROKEN "$argument" >&2 && exit 1
done
exit 0
"""
POSIX_TOOLS = ["sh", "sed", "awk", "tr", "grep", "head", "dirname", "find", "mktemp", "cp", "rm"]
POSIX_TOOLS += ["mkdir", "diff", "env"]
AWKWARD = "-x $(touch ran) `touch ran` \"é\" 'a' \\n *"


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def payload(path, agent="claude-code"):
    patch = f"*** Begin Patch\n*** Add File: gone\n+a\n*** Update File: {path.name}\n*** End Patch"
    shapes = {
        "claude-code": {"tool_input": {"content": '"file_path": "a\\', "file_path": str(path)}},
        "codex": {"tool_input": {"command": patch}, "cwd": str(path.parent)},
        "cursor": {"file_path": str(path), "edits": [{"old_string": "", "new_string": "a"}]},
    }
    return json.dumps(shapes[agent], ensure_ascii=False)


class Project:
    """Its PATH has only what POSIX promises, until the stacks' tools are added."""

    def __init__(self, folder):
        self.root, self.bin = folder / "my project", folder / "bin"
        self.bin.mkdir()
        for name in POSIX_TOOLS:
            (self.bin / name).symlink_to(shutil.which(name))
        write(self.root / "package.json", '{"dependencies": {"next": "1", "@nestjs/core": "1"}}')

    def render(self, fragment):
        spec = {"version": 1, "project": {"name": "shop"}, "tools": TOOLS}
        write(self.root / "agentfile.yaml", json.dumps(spec | {"fragments": [{"id": fragment}]}))
        outputs = render(self.root, load_agentfile(self.root), Library(self.root)).outputs
        return [output for output in outputs if output.origin.fragment_id == fragment]

    def install_hook(self, fragment):
        (script,) = (
            it
            for it in self.render(fragment)
            if it.path.endswith(".sh") and "context" not in it.path
        )
        self.hook = write(self.root / script.path, script.data.decode(), script.mode)

    def add_tools(self):
        (self.bin / "ruff").symlink_to(Path(sys.executable).with_name("ruff"))
        for name in ("prisma", "eslint"):
            write(self.root / "node_modules/.bin" / name, STAND_IN, 0o755)
        for name in ("kubectl", "docker-compose"):
            if real := shutil.which(name):
                (self.bin / name).symlink_to(real)
            else:
                write(self.bin / name, STAND_IN, 0o755)

    def run(self, text):
        done = subprocess.run(
            [self.hook],
            input=text,
            encoding="utf-8",
            capture_output=True,
            cwd=self.bin,
            env={"PATH": str(self.bin), "HOME": os.fspath(self.bin.parent)},
        )
        return done.returncode, done.stdout, done.stderr


SILENT = (0, "", "")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return Project(tmp_path)


def test_the_bundled_fragments(project):
    assert set(Library(project.root).ids()) == {"base", *CHECKS}


@pytest.mark.parametrize("fragment", ["base", *CHECKS])
def test_a_fragment_renders_for_all_tools(project, fragment):
    outputs = project.render(fragment)
    (memory,) = (it for it in outputs if isinstance(it, Region) and it.id == fragment)
    assert "{{" not in memory.text
    registered = {it.path for it in outputs if isinstance(it, JsonEntry)}
    assert registered - {".cursor/hooks.json"} == {".claude/settings.json", ".codex/hooks.json"}
    files = {it.path: it.data for it in outputs if isinstance(it, File)}
    assert not [path for path, data in files.items() if b"{{" in data]
    if fragment == "base":
        assert {
            ".claude/skills/load-context/SKILL.md",
            ".agents/skills/reload-context/SKILL.md",
        } < {*files}
    else:
        assert YAML(typ="safe").load(files[f".cltree/ontology/{fragment}.yaml"])["concepts"]


@pytest.mark.parametrize("fragment", CHECKS)
def test_a_check_fires_only_on_a_bad_file_of_its_kind(project, fragment):
    name, good, bad = CHECKS[fragment]
    project.install_hook(fragment)
    path = write(project.root / AWKWARD / name, bad)
    assert project.run(payload(path)) == SILENT, "its tool is absent"
    project.add_tools()
    status, out, report = project.run(payload(path))
    assert (status, out) == (2, "")
    assert str(path) in report.splitlines()[0] and report.splitlines()[1]
    assert path.read_text() == bad
    assert project.run(payload(write(path, good))) == SILENT
    assert project.run(payload(write(project.root / "notes.txt", bad))) == SILENT


@pytest.mark.parametrize("agent", TOOLS)
def test_each_agents_payload_is_read_and_the_name_stays_text(project, agent):
    project.install_hook("python-uv")
    project.add_tools()
    path = write(project.root / "src" / f"{AWKWARD}.py", "a = BROKEN\n")
    status, _, report = project.run(payload(path, agent))
    assert status == 2 and "F821" in report
    assert not list(project.root.parent.rglob("ran"))


def test_bad_payloads_and_files_outside_the_project_are_passed_over(project):
    project.install_hook("python-uv")
    project.add_tools()
    outside = write(project.root.parent / "a.py", "a = BROKEN\n")
    for text in ("", "not JSON", '{"file_path": null}', payload(outside)):
        assert project.run(text) == SILENT


def test_a_helm_template_is_not_parsed(project):
    project.install_hook("k8s")
    project.add_tools()
    path = write(project.root / "web.yaml", MANIFEST + "{{- if .Values.BROKEN }}\n")
    assert project.run(payload(path)) == SILENT


def test_the_manuals_own_check_runs(project):
    manual = (Path(__file__).parents[3] / "docs/fragments.md").read_text()
    folder = project.root / ".cltree/library/fragments/sql"
    write(folder / "check.sh", manual.split("```sh\n")[1].split("```")[0])
    hook = '{type: executable_hook, source: check.sh, event: "PostToolUse:Edit"}'
    write(folder / "fragment.yaml", f"id: sql\nversion: 1\ncapabilities: [{hook}]\n")
    project.install_hook("sql")
    assert project.run(payload(write(project.root / "a.sql", "SELECT 1;\n"))) == SILENT
    status, _, report = project.run(payload(write(project.root / "a.sql", "DROP TABLE a;\n")))
    assert (status, report.splitlines()[1]) == (2, "1:DROP TABLE a;")


def test_the_reminder_counts_uncommitted_work(project):
    project.install_hook("base")
    (project.bin / "git").symlink_to(shutil.which("git"))
    assert project.run("{}") == SILENT
    subprocess.run(["git", "init", "-q", project.root], check=True)
    write(project.root / ".git/info/exclude", "*\n!draft\n")
    assert project.run("{}") == SILENT
    write(project.root / "draft", "")
    assert "uncommitted changes: 1." in project.run("{}")[1]
