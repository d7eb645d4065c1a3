"""Ways round the question about code, and ways to lose a user's text by the side."""

import pytest

from cltree.cli import main
from cltree.context.library.agentfile import load_agentfile
from cltree.core.errors import CltreeError


@pytest.fixture
def context(tmp_path):
    return lambda *arguments: main(["context", *arguments, "-p", str(tmp_path)])


def test_a_link_does_not_lead_text_into_the_hooks(context, tmp_path):
    (tmp_path / ".cltree/ontology").mkdir(parents=True)
    (tmp_path / ".cltree/ontology/prisma.yaml").symlink_to("../../.claude/settings.json")
    assert context("init", "--yes", "--fragments", "prisma") == 0
    assert not (tmp_path / ".claude/settings.json").exists()


def test_a_scope_does_not_lead_text_into_the_commands(context, tmp_path):
    scopes = "project: {scopes: [{path: .claude/commands}]}"
    (tmp_path / "agentfile.yaml").write_text(f"version: 1\n{scopes}\n")
    assert context("update", "--apply") == 0
    assert not (tmp_path / ".claude/commands").exists()


def test_an_agentfile_edited_while_a_question_waits_is_not_overwritten(tmp_path):
    (tmp_path / "agentfile.yaml").write_text("version: 1\n")
    agentfile = load_agentfile(tmp_path)
    (tmp_path / "agentfile.yaml").write_text("version: 1\n# mine\n")
    with pytest.raises(CltreeError, match="has just changed"):
        agentfile.dump()


def test_a_script_stays_while_a_moved_entry_runs_it(context, tmp_path):
    context("init", "--yes", "--fragments", "prisma", "--allow-exec-adapters")
    settings = tmp_path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("PostToolUse", "Stop"))
    (tmp_path / "agentfile.yaml").write_text("version: 1\n")
    assert context("update", "--apply") == 0
    assert (tmp_path / ".cltree/hooks/prisma-validate.sh").exists()


def test_nothing_is_added_to_a_users_skill(context, tmp_path):
    context("init", "--yes", "--tools", "codex")
    skill = tmp_path / ".agents/skills/reload-context"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("mine")
    assert context("update", "--apply", "--allow-exec-adapters") == 0
    assert [path.name for path in skill.iterdir()] == ["SKILL.md"]


def test_what_cannot_render_is_not_promoted(context, tmp_path, home):
    (tmp_path / "rule.md").write_text("---\npaths: 5\n---\nx\n")
    assert context("promote", str(tmp_path / "rule.md"), "--fragment", "base") == 1
    assert not list(home.rglob("fragment.yaml"))
