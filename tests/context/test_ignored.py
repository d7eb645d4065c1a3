"""Nothing that git ignores is copied into a file that it would track."""

import json
import os
import subprocess
from argparse import Namespace

import pytest

from cltree.context.commands.standing import Review
from cltree.context.install.apply import apply_plan
from tests.context.running import context, put

NO_DOCS = Namespace(scaffold_docs=False, enhance_docs=False)
SESSION = ".cltree/session-context.md"
ENRICHED = ".cltree/ontology/shop.enriched.yaml"


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True).stdout


def leaks(root):
    git(root, "add", "-A")
    return git(root, "grep", "-l", "PRIVATE").split()


def received(root):
    [hook] = root.glob(".cltree/hooks/*context.sh")
    return subprocess.run([hook], input="", capture_output=True, text=True, check=True).stdout


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    put(root, "README.md", "")
    git(root, "init")
    context(root, "init", "--yes", "--allow-exec-adapters")
    return root


@pytest.mark.parametrize(
    "pattern", [".cltree/handoff/", "active.md", ".cltree/", "active.md\nsession-context.md"]
)
def test_ignored_notes_reach_the_agent_and_no_tracked_file(root, pattern):
    put(root, ".gitignore", f"{pattern}\n*.enriched.yaml\n")
    put(root, ENRICHED, "PRIVATE: facts\n" * 2000)
    context(root, "handoff", "--note", "PRIVATE first")
    context(root, "handoff", "--note", "PRIVATE second")
    assert leaks(root) == []
    text = received(root)
    assert text.index("PRIVATE second") < text.index("## Graph") < text.index("PRIVATE: facts")
    assert len(text.encode()) <= 7000
    agents = json.loads(context(root, "benchmark", "report", "--json"))["agents"]
    assert agents[0]["bytes"] == len(text.encode())
    [copy] = root.glob(".cltree/handoff/archive/**/*.md")
    assert "PRIVATE first" in copy.read_text()


def test_the_tracked_text_is_that_of_a_clone_without_the_ignored_files(root):
    before = (root / SESSION).read_text()
    put(root, ".gitignore", ".cltree/handoff/\nnotes/\n")
    put(root, ".cltree/task-harnesses/a.yaml", "goal: shared\n")
    (root / ".cltree/ontology").mkdir(exist_ok=True)
    (root / ENRICHED).symlink_to(put(root, "notes/a.yaml", "PRIVATE"))
    context(root, "handoff", "--note", "PRIVATE", "--harness", "a")
    assert (root / SESSION).read_text() == before
    (root / ENRICHED).unlink()
    context(root, "handoff", "--close")
    assert received(root) == before


def test_an_earlier_leak_is_cleaned(root):
    context(root, "handoff", "--note", "PRIVATE")
    put(root, ".gitignore", ".cltree/handoff/\n")
    assert leaks(root) == [SESSION]
    context(root, "update", "--apply")
    assert leaks(root) == []


def test_text_that_a_pull_brought_is_not_hidden_by_the_local_text(root):
    put(root, ".gitignore", ".cltree/handoff/\n")
    context(root, "handoff", "--note", "PRIVATE")
    put(root, SESSION, "PULLED\n")
    assert "PULLED" in received(root)
    assert ".cltree/local/session-context.md" in received(root)


def test_an_ignored_harness_is_archived_out_of_sight(root):
    put(root, ".gitignore", "/.cltree/task-harnesses/*.yaml\n")
    put(root, ".cltree/task-harnesses/a.yaml", "lifecycle: current\ngoal: PRIVATE\n")
    context(root, "handoff", "--note", "public", "--harness", "a")
    assert leaks(root) == []
    assert "PRIVATE" in received(root)
    context(root, "handoff", "--close")
    assert leaks(root) == []


def test_no_facts_come_from_an_ignored_file(root):
    put(root, ".gitignore", "*.prisma\ncompose.override.yaml\n")
    put(root, "prisma/schema.prisma", "model PRIVATE {\n  id Int @id\n}\n")
    put(root, "compose.override.yaml", "services: {PRIVATE: {image: a}}\n")
    context(root, "init", "--yes", "--fragments", "prisma,docker-compose")
    assert leaks(root) == []


def test_a_promoted_skill_leaves_its_ignored_files(root):
    put(root, ".gitignore", "*.local.md\n")
    put(root, ".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship.\n---\nGo.\n")
    put(root, ".claude/skills/ship/hosts.local.md", "PRIVATE")
    report = json.loads(context(root, "promote", ".claude/skills/ship", "--json"))
    assert os.listdir(f"{report['folder']}/v1/ship") == ["SKILL.md"]
    assert report["notes"] == ["hosts.local.md is ignored by git, and is left out"]


def test_an_ignored_namesake_is_still_ignored_under_its_new_name(tmp_path):
    git(tmp_path, "init")
    put(tmp_path, ".gitignore", "/.claude/commands/handoff.md\n/.claude/skills/load-context/a*\n")
    put(tmp_path, ".claude/commands/handoff.md", "PRIVATE")
    put(tmp_path, ".claude/skills/load-context/SKILL.md", "Mine")
    put(tmp_path, ".claude/skills/load-context/a [1].md", "PRIVATE")
    context(tmp_path, "init", "--yes", "--allow-exec-adapters")
    assert (tmp_path / ".claude/skills/project-load-context/a [1].md").exists()
    assert leaks(tmp_path) == []


def test_a_promoted_edit_of_an_ignored_file_stays_ignored(root):
    put(root, ".gitignore", ".claude/\n")
    put(root, ".claude/skills/handoff/SKILL.md", "PRIVATE\n")
    [edit] = Review(root).plan(allow_exec=True, choices={}, docs=NO_DOCS).edits
    plan = Review(root).plan(allow_exec=True, choices={edit.key: "promote"}, docs=NO_DOCS)
    apply_plan(root, plan, retention=1)
    assert (root / plan.overrides[0]).read_text() == "PRIVATE\n"
    assert leaks(root) == []
    context(root, "update", "--check")
