"""What the real Codex sends the model in a project after `init`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.context.library.catalogue import Library
from tests.context.running import context, install, put
from tests.needs import CHECKOUT, need_codex


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "my shop"], check=True)
    return tmp_path / "my shop"


@pytest.fixture
def codex(tmp_path):
    executable = need_codex()

    def run(folder, prompt, *replies):
        """The input of its last request, an item a string."""
        script, log = tmp_path / "replies.json", tmp_path / "requests.jsonl"
        script.write_text(json.dumps([*replies, "Done."]))
        command = [sys.executable, "-m", "tests.offline_codex", "--codex", executable]
        command += ["--script", script, "--log", log, "--", "exec"]
        command += ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", prompt]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PYTHONPATH": str(CHECKOUT), "PATH": path}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=folder, env=env, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        items = json.loads(log.read_text().splitlines()[-1])["body"]["input"]
        return [json.dumps(item, ensure_ascii=False) for item in items]

    return run


def patching(*lines):
    patch = json.dumps("\n".join(["*** Begin Patch", *lines, "*** End Patch"]))
    return {"tools": [{"name": "exec", "input": f"text(await tools.apply_patch({patch}))"}]}


def longest_line(path):
    return max((line for line in path.read_text().splitlines() if not {*'"\\'} & {*line}), key=len)


def test_it_gets_the_memory_the_rules_the_skills_and_the_session_text(codex, project):
    install(project, "--tools", "all", "--fragments", "docker-compose")
    put(project, ".cltree/ontology/shop.enriched.yaml", "note: Orders are never deleted.\n")
    context(project, "update", "--apply", "--yes")
    base, compose = (Library(project).latest(id).folder for id in ("base", "docker-compose"))

    sent = "\n".join(codex(project, "hello"))
    assert sent.count(longest_line(base / "memory.md")) == 1
    assert longest_line(compose / "services.md") in sent
    assert "- load-context: " in sent
    assert "- reload-context: " not in sent  # A command is for the user to call.
    assert sent.count("Orders are never deleted.") == 1
    assert sent.count("Paths with uncommitted changes") == 1


def test_a_command_is_loaded_by_its_name(codex, project):
    install(project, "--tools", "codex")
    body = longest_line(Library(project).latest("base").folder / "handoff.md")
    assert body in "\n".join(codex(project, "$handoff"))


def test_it_hears_of_a_new_fault_and_that_its_patch_was_applied(codex, project):
    install(project, "--tools", "codex", "--fragments", "python-uv")
    file = put(project, "src/a.py", "a = old\nb = 1\n")
    harmless = patching("*** Update File: src/a.py", "@@", "+c = 2", " a = old")
    breaking = patching(
        "*** Update File: src/a.py", "*** Move to: src/b.py", "@@ a = old", "-b = 1", "+b = fresh"
    )

    items = codex(project, "edit", harmless, breaking)
    assert file.with_name("b.py").read_text() == "c = 2\na = old\nb = fresh\n"
    (report,) = (item for item in items if "The check of" in item)
    assert "`fresh`" in report and "`old`" not in report
    results = [item for item in items if '"custom_tool_call_output"' in item]
    assert len(results) == 2
    assert all("Script completed" in result and "failed" not in result for result in results)


def test_it_gets_the_rules_that_only_claude_md_has(codex, project):
    rules = put(project, "CLAUDE.md", text := "# Rules\n\nPrices are whole cents.\n")
    install(project, "--tools", "all")
    assert "\n".join(codex(project, "hello")).count("Prices are whole cents.") == 1
    assert text in rules.read_text()


def test_without_hooks_it_gets_the_drafts_and_the_rules_in_claude_md(codex, project):
    put(project, "CLAUDE.md", "Prices are in cents.\n")
    put(project, "README.md", "Sells green tea online.\n")
    put(project, "Makefile", "test-all:\n")
    context(project, "init", "--yes", "--tools", "all")
    sent = "".join(codex(project, "hello"))
    assert [sent.count(it) for it in ("in cents.", "green tea", "make test-all")] == [1, 1, 1]
