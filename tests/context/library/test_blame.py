"""A check blames an edit only for what it broke. Each runs its real tool, if that is on PATH."""

import difflib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.context.running import install, put


class Case(NamedTuple):
    tool: str
    name: str
    faulty: str
    harmless: str
    """Put before the old fault, which so moves."""
    broken: str
    old_sign: str
    new_sign: str


ROUTE = "async def {}():\n    time.sleep(1)\n"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  {}\n---\n"
SOURCE = 'datasource db {\n  provider = "postgresql"\n  url = env("SHOP_URL")\n}\n'
MODEL = "model {} {{\n  id {} @id\n}}\n"
SCRIPT = ("old();\n", "// Note.\n" * 12, "fresh();\n", "'old'", "'fresh'")
CASES = {
    "python-uv": Case("ruff", "a.py", "a = old\n", "b = 1\n", "c = fresh\n", "`old`", "`fresh`"),
    "fastapi": Case(
        "ruff",
        "a.py",
        "import time\n" + ROUTE.format("a"),
        "b = 1\n",
        ROUTE.format("c"),
        "4:",
        "6:",
    ),
    "nestjs": Case("eslint", "a.ts", *SCRIPT),
    "nextjs": Case("eslint", "a.tsx", *SCRIPT),
    "k8s": Case(
        "kubectl",
        "a.yaml",
        MAP.format("labels: {}"),
        MAP.format("name: b"),
        MAP.format("name: [c"),
        "metadata.name",
        "did not find",
    ),
    "prisma": Case(
        "prisma",
        "schema.prisma",
        SOURCE + MODEL.format("A", "Old"),
        MODEL.format("B", "Int"),
        MODEL.format("C", "Fresh"),
        '"Old"',
        '"Fresh"',
    ),
    "docker-compose": Case(
        "docker-compose",
        "compose.yaml",
        "services:\n  a:\n    image: a\n    depends_on: [old]\n",
        "# Note.\n",
        "    fresh: 1\n",
        '"old"',
        "fresh",
    ),
}
ESLINT = 'export default [{files: ["**/*.ts", "**/*.tsx"], rules: {"no-undef": "error"}}];\n'


class Project:
    def __init__(self, root, fragment, tools="all"):
        self.root, tool = root, CASES[fragment].tool
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        program = shutil.which(tool, path=self.env["PATH"])
        if not program:
            pytest.skip(f"{tool} is not installed")
        subprocess.run(["git", "init", "-q", root], check=True)
        install(root, "--fragments", fragment, "--tools", tools)
        put(root, "package.json", '{"dependencies": {"next": "1", "@nestjs/core": "1"}}')
        put(root, "eslint.config.mjs", ESLINT)
        (root / "node_modules/.bin").mkdir(parents=True)
        (root / "node_modules/.bin" / tool).symlink_to(program)
        (self.hook,) = (root / ".cltree/hooks").glob(f"{fragment}-*.sh")

    def send(self, event):
        text = json.dumps(event, ensure_ascii=False)
        options = {"cwd": self.root, "env": self.env, "capture_output": True, "text": True}
        return subprocess.run([self.hook], input=text, **options)

    def edit(self, name, before, after):
        """What Claude Code is told."""
        file = str(put(self.root, name, after))
        done = self.send(
            {"tool_input": {"file_path": file}, "tool_response": {"originalFile": before}}
        )
        assert (done.returncode, done.stdout) == (2 if done.stderr else 0, "")
        return done.stderr

    def patch(self, name, before, after):
        """What Codex is told."""
        put(self.root, name, after)
        diff = [*difflib.unified_diff(before.splitlines(), after.splitlines(), n=1)][2:]
        hunks = ["@@" if line.startswith("@@") else line for line in diff]
        patch = "\n".join(["*** Begin Patch", f"*** Update File: {name}", *hunks, "*** End Patch"])
        event = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        done = self.send(event | {"cwd": str(self.root)})
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("fragment", CASES)
def test_an_old_fault_is_not_blamed_and_a_new_one_is(tmp_path, fragment):
    case, project = CASES[fragment], Project(tmp_path, fragment)
    moved = case.harmless + case.faulty
    assert case.old_sign in project.edit(case.name, None, moved)
    assert project.edit(case.name, case.faulty, moved) == ""
    faults = project.patch(case.name, case.faulty, moved + case.broken).split("failed:")[1]
    assert case.new_sign in faults and case.old_sign not in faults


@pytest.mark.parametrize("send", [Project.edit, Project.patch])
@pytest.mark.parametrize(
    ("before", "after", "blamed"),
    [
        ('a = old, "\\n", "é"\n', 'b = 1\na = old, "\\n", "é"\n', []),
        ("a = old\nb = 1\n", "renamed = old\nb = 1\n", []),
        ("a = old\nb = 1\nc = 2\n", "b = 1\nc = 2\na = old\n", []),
        ("a = old\nb = other\n", "a = old\n", []),
        ("b = 1\na = old\n", "a = old\nb = 1\na = old\n", ["1"]),
        ("a = old\nb = 1\nc = 2\n", "b = 1\nc = 2\nd = old\n", ["3"]),
        ("old = 1\nb = 1\na = old\n", "b = 1\na = old\n", ["2"]),
    ],
)
def test_faults_are_followed_through_an_edit(tmp_path, send, before, after, blamed):
    report = send(Project(tmp_path, "python-uv"), "my dir/a.py", before, after)
    assert [line.split(":")[0] for line in report.splitlines() if "F821" in line] == blamed


def test_the_staged_text_stands_in_where_the_event_does_not_tell(tmp_path):
    project = Project(tmp_path, "python-uv")
    put(tmp_path, "a.py", "a = old\n")
    subprocess.run(["git", "add", "a.py"], cwd=tmp_path, check=True)
    report = project.edit("a.py", None, "b = fresh\na = old\n")
    assert "`fresh`" in report and "`old`" not in report


def test_a_fault_that_an_older_one_may_have_hidden_is_marked(tmp_path):
    project = Project(tmp_path, "python-uv")
    assert "may have hidden" in project.edit("a.py", "import os\n", "a = fresh\n")
    assert "may have hidden" not in project.edit("a.py", "a = 1\n", "a = fresh\n")


@pytest.mark.parametrize(
    "lacking",
    [
        'ports: ["${PORT}:${PORT}"]',
        'ports: ["${PORT:?set it}:80"]',
        "env_file: .env",
        'volumes: ["${DATA}:/data"]',
        "stop_grace_period: ${WAIT}\n    read_only: ${LOCKED}",
    ],
)
def test_compose_without_its_environment(tmp_path, lacking):
    project = Project(tmp_path, "docker-compose")
    text = f"services:\n  a:\n    image: a\n    {lacking}\n"
    assert project.edit("compose.yaml", None, text) == ""
    assert "gone" in project.edit("compose.yaml", text, text + "    depends_on: [gone]\n")


def test_compose_with_several_old_faults_and_an_override(tmp_path):
    project = Project(tmp_path, "docker-compose")
    text = "services:\n" + "".join(f"  {x}: {{image: a, depends_on: [no{x}]}}\n" for x in "abcd")
    for _ in range(2):  # Compose reports any one of them.
        assert project.edit("compose.yaml", text, "# Note.\n" + text) == ""
    report = project.edit("compose.yaml", text, text + "  e: {image: a, volumes: ['fresh:/a']}\n")
    assert len(report.splitlines()) == 2 and "undefined volume fresh" in report
    put(tmp_path, "compose.yaml", "services:\n  a: {image: a, env_file: .env}\n")
    override = "services:\n  a:\n    restart: always\n"
    assert project.edit("compose.override.yaml", None, override) == ""
    assert "fresh" in project.edit("compose.override.yaml", override, override + "    fresh: 1\n")


def test_prisma_in_several_files_without_its_environment(tmp_path):
    project = Project(tmp_path, "prisma")
    put(tmp_path, "prisma.config.ts", 'throw new Error("Missing environment variable: SHOP_URL");')
    assert project.edit("db/schema.prisma", None, SOURCE) == ""
    (tmp_path / "prisma.config.ts").unlink()
    assert project.edit("db/schema.prisma", None, SOURCE) == ""
    put(tmp_path, "db/old.prisma", MODEL.format("A", "Old"))
    assert project.edit("db/more/b.prisma", None, MODEL.format("B", "Int")) == ""
    report = project.edit("db/more/b.prisma", None, MODEL.format("B", "Fresh"))
    assert "Fresh" in report and "Old" not in report


@pytest.mark.parametrize("tools", ["cursor", "all"])
def test_cursor_hears_of_a_failed_check(tmp_path, tools):
    project = Project(tmp_path, "python-uv", tools)
    own = json.loads((tmp_path / ".cursor/hooks.json").read_text())["hooks"]
    entry = {"command": ".cltree/hooks/python-uv-ruff.sh", "matcher": "Write"}
    assert own.get("postToolUse") == ([entry] if tools == "cursor" else None)
    file = put(tmp_path, 'a "b" \\.py', "a = old\nb = fresh\n")
    edit = {"file_path": str(file), "old_string": "b = 1", "new_string": "b = fresh"}
    event = {"hook_event_name": "postToolUse", "cursor_version": "2.6", "tool_name": "Write"}
    done = project.send(event | {"tool_input": edit})
    heard = json.loads(done.stdout)["additional_context"]
    assert done.returncode == 0
    assert str(file) in heard and "`fresh`" in heard and "`old`" not in heard
