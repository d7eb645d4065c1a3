import json

import pytest

from cltree.context.commands import prompts, update
from cltree.context.commands.main import main
from cltree.core.errors import CltreeError

AGENTFILE = """\
version: 1  # ours
project: {name: shop}
tools: [claude-code]
fragments:
  - {id: team, version: 1}
"""
APPLY = ("update", "--apply", "--allow-exec-adapters")


def publish(root, version):
    folder = root / ".cltree/library/fragments/team"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "memory.md").write_text(f"Team advice {version}.\n")
    (folder / "fragment.yaml").write_text(
        f"id: team\nversion: {version}\ndescription: Ours\n"
        "capabilities: [{type: project_memory, source: memory.md, region: team}]\n"
    )


def swap(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    publish(tmp_path / "shop", 1)
    (tmp_path / "shop/agentfile.yaml").write_text(AGENTFILE)
    return tmp_path / "shop"


@pytest.fixture
def context(root, capsys):
    def run(*arguments, status=0):
        assert main([*arguments, "-p", str(root)]) == status
        return capsys.readouterr().out

    return run


def test_a_dry_run_writes_nothing_and_a_second_apply_no_byte(root, context):
    before = files(root)
    assert "+Team advice 1." in context("update")
    context("update", "--check", status=1)
    assert files(root) == before
    context(*APPLY)
    before = files(root)
    context(*APPLY)
    context("update", "--check")
    assert files(root) == before
    assert "team@1" in context("status") and "Up to date" in context("status")


def test_yes_does_not_allow_code(root, context):
    assert "--allow-exec-adapters" in context("update", "--apply", "--yes")
    assert (root / "AGENTS.md").exists() and not (root / ".claude").exists()
    context("update", "--check")


def test_new_versions_suggestions_and_dropped_fragments(root, context):
    context(*APPLY)
    publish(root, 2)
    (root / "prisma").mkdir()
    (root / "prisma/schema.prisma").touch()
    shown = context(*APPLY)
    assert "team 1 -> 2" in shown and "Suggested: prisma" in shown
    assert (root / "agentfile.yaml").read_text() == AGENTFILE.replace("1}", "2}")
    swap(root / "agentfile.yaml", "\n  - {id: team, version: 2}", " []\ndeclined: [{id: prisma}]")
    result = json.loads(context(*APPLY, "--json"))
    assert (result["dropped"], result["suggestions"]) == (["AGENTS.md (region team)"], [])
    assert "Team advice" not in (root / "AGENTS.md").read_text()


def test_a_pinned_fragment_stays(root, context):
    context(*APPLY)
    swap(root / "agentfile.yaml", "1}", "1, pinned: true}")
    publish(root, 2)
    context(*APPLY)
    assert "Team advice 1." in (root / "AGENTS.md").read_text()


@pytest.fixture
def edited(root, context):
    context(*APPLY)
    swap(root / "AGENTS.md", "Team advice", "My advice")
    publish(root, 2)
    return root / "AGENTS.md"


def test_without_a_terminal_an_edit_is_kept(edited, context):
    assert "Local edit, kept: AGENTS.md (region team)" in context(*APPLY)
    assert "My advice 1." in edited.read_text()
    assert "Local edit, kept" in context("update", "--check")
    assert json.loads(context("status", "--json"))["edits"][0]["path"] == "AGENTS.md"


def answer(monkeypatch, reply):
    monkeypatch.setattr(prompts, "can_ask", lambda: True)
    monkeypatch.setattr(prompts, "choose", reply)
    monkeypatch.setattr(prompts, "confirm", reply)


@pytest.mark.parametrize(
    ("answers", "left", "drift"),
    [
        ([update.PROMOTE], "My advice 1.", 0),
        ([update.DISCARD, True], "Team advice 2.", 0),
        ([update.DISCARD, False, update.KEEP], "My advice 1.", 1),
    ],
)
def test_the_choices_for_an_edit(edited, context, monkeypatch, answers, left, drift):
    replies = iter([update.COMPARE, *answers])
    answer(monkeypatch, lambda *_: next(replies))
    shown = context(*APPLY)
    assert "+My advice 1." in shown and "+Team advice 2." in shown
    assert left in edited.read_text()
    assert json.loads(context("update", "--check", "--json"))["drift"] == drift


def test_text_typed_during_the_question_is_not_discarded(edited, context, monkeypatch):
    def reply(*_):
        swap(edited, "My advice", "My advice, newer,")
        return update.DISCARD

    answer(monkeypatch, reply)
    with pytest.raises(CltreeError, match="just changed"):
        context(*APPLY)
    assert "newer" in edited.read_text()


def test_claude_md_as_a_link_stays_and_does_not_import_itself(root, context):
    context(*APPLY)
    (root / "CLAUDE.md").unlink()
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    context(*APPLY)
    text = (root / "CLAUDE.md").read_text()
    assert (root / "CLAUDE.md").is_symlink() and "Team advice" in text and "@AGENTS.md" not in text


def test_without_an_agentfile_it_names_init(root, context):
    (root / "agentfile.yaml").unlink()
    with pytest.raises(CltreeError, match="context init"):
        context("status")
