"""What the hooks record, for whom, and for how long."""

import os
import subprocess
import time

import pytest

from cltree.claude.ledger.activity import KEPT_DAYS
from cltree.workspace.checkout import Checkout
from tests.e2e.app import CLTREE
from tests.hooks.events import Agent, change_under_the_old_mtime, logged


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "Write", "NotebookEdit"])
def test_a_tool_keeps_a_fresh_copy_fresh(agent, root, tool):
    agent.read("a.txt")
    agent.use(agent.call(tool, "a.txt"), lambda: (root / "a.txt").write_text("edited\n"))
    assert (agent.news(), agent.write_refusal("a.txt")) == (None, None)
    (root / "a.txt").write_text("outside\n")
    assert (agent.news(), agent.write_refusal("a.txt")) == (["a.txt"], 7)


def test_an_edit_of_an_unread_or_stale_file_is_no_read(agent, root):
    agent.read("b.txt")
    (root / "b.txt").write_text("outside\n")
    agent.use(agent.call("Edit", "a.txt"), lambda: (root / "a.txt").write_text("edited\n"))
    agent.use(agent.call("Edit", "b.txt"), lambda: (root / "b.txt").write_text("edited\n"))
    assert agent.news() == ["b.txt"]
    assert (agent.write_refusal("a.txt"), agent.write_refusal("b.txt")) == (2, 7)


def test_a_change_during_an_edits_permission_dialog_is_noticed(agent, root):
    agent.read("a.txt")
    effect = lambda: (root / "a.txt").write_text("outside, edited\n")  # noqa: E731
    agent.use(agent.call("Edit", "a.txt"), effect, originalFile="outside\n")
    assert (agent.news(), agent.write_refusal("a.txt")) == (["a.txt"], 7)


def test_a_change_between_a_tool_and_its_hook_is_not_taken_as_seen(agent, root):
    shown = {"content": "earlier\n", "startLine": 1, "numLines": 2, "totalLines": 2}
    agent.send("PostToolUse", **agent.call("Read", "a.txt"), tool_response={"file": shown})
    effect = lambda: (root / "new.txt").write_text("formatted\n")  # noqa: E731
    agent.use(agent.call("Write", "new.txt"), effect, content="written\n")
    assert agent.news() == ["a.txt"]  # What a formatter does to an edit is part of that edit.
    assert (agent.write_refusal("a.txt"), agent.write_refusal("new.txt")) == (7, 7)


def test_a_read_that_failed_or_was_skipped_is_no_read(agent, root):
    agent.send("PostToolUseFailure", **agent.call("Read", "a.txt"))
    assert agent.write_refusal("a.txt") == 2
    agent.read("a.txt")
    change_under_the_old_mtime(root / "a.txt", "outside\n")
    assert "Read it again" in agent.read("a.txt", type="file_unchanged")["additionalContext"]
    assert agent.write_refusal("a.txt") == 7


def test_only_mentions_that_claude_can_attach_are_recorded(agent, root):
    (root / "sub").mkdir()
    texts = {"my file": "x", "sub/a.txt": "x", "nul": "\0", "big": "x" * 300_000, "a#b": "x"}
    for name, text in texts.items():
        (root / name).write_text(text)
    agent.news('@"my file" @b.txt#L1-2, me@c.txt @nul @big @a#b @sub @missing')
    agent.news("<task-notification> @c.txt")
    agent.folder = root / "sub"
    agent.news("and @a.txt.")
    for name in (*texts, "a.txt", "b.txt", "c.txt"):
        (root / name).write_text("outside")
    assert agent.news() == [str(root / name) for name in ("b.txt", "my file", "sub/a.txt")]


def test_a_link_and_its_target_are_one_file(agent, root):
    (root / "link").symlink_to("a.txt")
    agent.read("link")
    assert agent.write_refusal("a.txt") is None


def test_a_subagent_has_its_own_reads(agent, root):
    subagent = Agent(root, subagent="helper")
    agent.read("a.txt")
    subagent.read("b.txt")
    assert (agent.write_refusal("b.txt"), subagent.write_refusal("a.txt")) == (2, 2)
    subagent.use(subagent.call("Edit", "a.txt"), lambda: (root / "a.txt").write_text("edited\n"))
    (root / "b.txt").write_text("outside\n")
    assert agent.news() == ["a.txt"]
    subagent.send("SessionStart", source="compact")
    assert (agent.write_refusal("a.txt"), subagent.write_refusal("b.txt")) == (7, 2)


def test_two_conversations_leave_each_other_alone(agent, root):
    other = Agent(root, "second")
    agent.read("a.txt")
    other.send("SessionStart", source="startup")
    assert other.write_refusal("a.txt") == 2
    other.read("a.txt")
    other.use(other.call("Bash"), lambda: (root / "a.txt").write_text("by the other\n"))
    assert (other.news(), agent.news()) == (None, ["a.txt"])
    (root / "a.txt").write_text("outside\n")
    assert (other.news(), agent.news()) == (["a.txt"], ["a.txt"])


@pytest.mark.parametrize("source", ["startup", "clear", "compact", "resume"])
def test_only_a_resume_keeps_what_was_read(agent, source):
    agent.read("a.txt")
    agent.send("SessionEnd")
    agent.send("SessionStart", source=source)
    assert agent.write_refusal("a.txt") == (None if source == "resume" else 2)


def test_a_conversation_is_pruned_after_the_stated_time(agent, root):
    for name, days in (("old", KEPT_DAYS + 1), ("recent", KEPT_DAYS - 1)):
        Agent(root, name).read("a.txt")
        with Checkout(root).database(writes=True) as ledger:
            seen = time.time_ns() - days * 86_400 * 10**9
            ledger.run("UPDATE conversations SET seen = ? WHERE id = ?", seen, name)
    agent.send("SessionStart", source="startup")
    assert [Agent(root, name).write_refusal("a.txt") for name in ("old", "recent")] == [2, None]


def test_fifty_hooks_at_once_lose_no_record(agent, root):
    names = [f"{number:02}" for number in range(50)]
    env = {**os.environ, "CLAUDE_PROJECT_DIR": str(root)}
    hooks = [subprocess.Popen([CLTREE, "hook"], stdin=subprocess.PIPE, env=env) for _ in names]
    for name, hook in zip(names, hooks, strict=True):
        (root / name).write_text("old")
        hook.stdin.write(agent.payload("PostToolUse", **agent.call("Read", name)))
    for hook in hooks:
        hook.stdin.close()
    assert [hook.wait() for hook in hooks] == [0] * 50
    for name in names:
        (root / name).write_text("outside")
    assert (agent.news(), logged()) == (names, "")


def test_every_captured_payload_is_understood(agent, shared):
    for line in (shared / "hook-payloads.jsonl").read_bytes().splitlines():
        agent.run(line)
    assert all("unknown event" in line for line in logged().splitlines())
