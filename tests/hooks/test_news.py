"""What Claude is told at a prompt."""

import os

import pytest

from cltree.claude.ledger.reads import Reads
from cltree.workspace.checkout import Checkout
from tests.hooks.events import Agent, change_under_the_old_mtime


def test_each_change_is_told_once_without_its_contents(agent, root):
    for name in ("a.txt", "b.txt", "c.txt"):
        agent.read(name)
    assert agent.news() is None
    (root / "a.txt").write_text("private words\n")
    (root / "b.txt").unlink()
    answer = agent.send("UserPromptSubmit", prompt="go on")
    assert answer["hookEventName"] == "UserPromptSubmit"
    opening, *lines = answer["additionalContext"].splitlines()
    assert "Read each again" in opening
    assert lines == ["- a.txt", "- b.txt (deleted)"]
    assert agent.news() is None
    assert agent.write_refusal("a.txt") == 7
    (root / "b.txt").write_text("back\n")
    assert agent.news() == ["b.txt"]


def test_a_touch_is_no_change_and_new_content_under_the_old_mtime_is(agent, root):
    agent.read("a.txt")
    agent.read("b.txt")
    os.utime(root / "a.txt", (5, 5))
    change_under_the_old_mtime(root / "b.txt", "new b.txt\n")
    assert (agent.news(), agent.write_refusal("a.txt")) == (["b.txt"], None)


def test_a_name_cannot_add_lines_to_the_notice(agent, root):
    name = "x\n- y\x1b"
    (root / name).write_text("old")
    agent.read(name)
    (root / name).write_text("outside")
    assert agent.news() == ["x\\n- y\\x1b"]


def test_what_does_not_fit_the_cap_is_told_at_the_next_prompt(agent, root):
    names = [f"{number:03}{'😀' * 40}" for number in range(150)]
    with Checkout(root).database(writes=True) as ledger:
        for name in names:
            (root / name).write_text("old")
            Reads(ledger, "first").note_read(root / name)
            (root / name).write_text("outside")
    text = agent.send("UserPromptSubmit", prompt="go on")["additionalContext"]
    assert len(text.encode("utf-16-le")) // 2 <= 10_000
    _, *lines, closing = text.splitlines()
    assert f"and {150 - len(lines)} more" in closing
    assert [line[2:] for line in lines] + agent.news() == names


@pytest.mark.parametrize("ending", ["PostToolUse", "PostToolUseFailure"])
def test_only_changes_made_while_bash_ran_go_unannounced(agent, root, ending):
    def command():
        (root / "a.txt").write_text("formatted\n")
        (root / "b.txt").unlink()
        (root / "c.txt").write_text("outside, formatted\n")

    for name in ("a.txt", "b.txt", "c.txt"):
        agent.read(name)
    (root / "c.txt").write_text("outside\n")
    agent.use(agent.call("Bash"), command, ending)
    assert (agent.news(), agent.write_refusal("a.txt")) == (["c.txt"], 7)
    (root / "a.txt").write_text("outside\n")
    assert agent.news() == ["a.txt"]


@pytest.mark.parametrize("subagent", [None, "helper"])
def test_a_bash_call_that_never_ends_hides_nothing(agent, root, subagent):
    agent.read("a.txt")
    Agent(root, subagent=subagent).send("PreToolUse", **agent.call("Bash"))
    (root / "a.txt").write_text("outside\n")
    assert agent.news() == ["a.txt"]
