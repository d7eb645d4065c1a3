import json
import os
import subprocess

import pytest

from cltree.context.library.catalogue import Library, user_library
from tests.context.running import contents, context, faults, install, put

SKILL = "---\nname: deploy\ndescription: Ship it.\n---\nRun ship.sh.\n"


@pytest.fixture
def first(tmp_path, monkeypatch):
    install(tmp_path / "first")
    monkeypatch.chdir(tmp_path / "first")
    return tmp_path / "first"


def test_each_kind_is_promoted_and_then_installed_in_another_project(first, tmp_path):
    handler = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/hooks/lint.sh'}
    hooks = {"PostToolUse": [{"matcher": "Edit|Write", "hooks": [handler]}]}
    put(first, ".claude/settings.local.json", json.dumps({"hooks": hooks}))
    put(first, ".claude/skills/deploy/SKILL.md", SKILL)
    put(first, ".claude/skills/deploy/ship.sh", "#!/bin/sh\n", 0o755)
    put(first, ".claude/skills/deploy/.env", "TOKEN=made-up\n")
    sources = [
        first / ".claude/skills/deploy",
        put(first, ".claude/hooks/lint.sh", "#!/bin/sh\necho linted\n", 0o755),
        put(first, ".claude/commands/Triage.md", "Sort the open bugs.\n"),
        put(first, ".cursor/rules/sql.mdc", "---\nglobs: *.sql, db/**\n---\nNo SELECT *.\n"),
        put(first, "AGENTS.md", "Prices are in cents.\n" + (first / "AGENTS.md").read_text()),
    ]
    before = contents(first)
    for source in sources:
        context(first, "promote", source.relative_to(first), "--fragment", "team")
    assert contents(first) == before
    assert Library(first).latest("team").version == len(sources)

    second = tmp_path / "second"
    install(second, "--tools", "all", "--fragments", "team")
    assert faults(second, status=0) == set()
    files = contents(second)
    assert b"Prices are in cents." in files["AGENTS.md"]
    assert files["AGENTS.md"].count(b"cltree:region id=base") == 1
    assert b"Run ship.sh." in files[".agents/skills/deploy/SKILL.md"]
    assert os.access(second / ".claude/skills/deploy/ship.sh", os.X_OK)
    assert ".claude/skills/deploy/.env" not in files
    assert b"Sort the open bugs." in files[".claude/skills/triage/SKILL.md"]
    assert b"db/**" in files[".claude/rules/sql.md"]
    (entry,) = json.loads(files[".claude/settings.json"])["hooks"]["PostToolUse"]
    assert "Write" in entry["matcher"]
    assert subprocess.check_output([second / ".cltree/hooks/team-lint.sh"]) == b"linted\n"


def test_a_second_promotion_reaches_projects_and_keeps_the_first_source(first, tmp_path):
    context(first, "promote", put(first, "style.md", "Use tabs.\n"))
    install(tmp_path / "second", "--fragments", "style")
    context(first, "promote", put(first, "style.md", "Use spaces.\n"))
    context(tmp_path / "second", "update", "--apply")
    memory = (tmp_path / "second/AGENTS.md").read_text()
    assert "style@2 -->\nUse spaces." in memory
    assert "Use tabs." not in memory
    assert b"Use tabs.\n" in contents(user_library()).values()


def test_an_edited_region_goes_into_a_copy_of_a_bundled_fragment(first, tmp_path):
    bundled, end = Library(first).latest("base"), "<!-- /cltree:region -->"
    put(first, "AGENTS.md", (first / "AGENTS.md").read_text().replace(end, f"Be kind.\n{end}"))
    context(first, "promote", "AGENTS.md", "--region", "base", "--fragment", "base")
    copy = Library(first).latest("base")
    assert (copy.version, len(copy.capabilities)) == (
        bundled.version + 1,
        len(bundled.capabilities),
    )
    install(tmp_path / "second")
    assert "Be kind." in (tmp_path / "second/AGENTS.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["absent.md"], 1, "absent.md"),
        (["AGENTS.md"], 1, "--region"),
        (["AGENTS.md", "--region", "absent"], 1, "absent"),
        (["run.sh"], 1, "--event"),
        (["run.sh", "--event", "Never"], 1, "Never"),
        (["run.sh", "--fragment", "../up"], 2, "--fragment"),
        (["run.sh", "--event", "Stop", "--dry-run"], 0, "Would add"),
    ],
)
def test_bad_input_or_a_dry_run_leaves_the_library_alone(first, arguments, status, said):
    put(first, "run.sh", "#!/bin/sh\n")
    assert said in context(first, "promote", *arguments, status=status)
    assert not user_library().exists()
