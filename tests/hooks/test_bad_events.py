"""A hook never breaks Claude. `Agent.run` checks the exit status and the silence."""

import contextlib
import os
import resource
import sqlite3
from pathlib import Path

import pytest

from cltree.workspace.checkout import Checkout
from tests.hooks.events import logged


@pytest.fixture
def ledger_path(agent, root):
    agent.read("a.txt")
    return Path(Checkout(root).database(writes=True).path)


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"\xff\xfe\x00", b"[]", b'{"hook_event_name": 1}', b"[" * 100_000],
    ids=["empty", "cut", "binary", "list", "wrong type", "deep"],
)
def test_bad_json(agent, data):
    assert agent.run(data) is None
    assert "hook: " in logged()


def test_an_unknown_event(agent):
    assert agent.send("Novel") is None
    assert "unknown event 'Novel'" in logged()


def test_a_path_that_cannot_be(agent):
    assert agent.read("a\0b") is None
    assert "null" in logged()


def test_a_locked_ledger_still_leaves_paths_protected(agent, ledger_path, settings_file):
    settings_file.write_text('[guard]\nprotected = ["a.txt"]\n')
    with contextlib.closing(sqlite3.connect(ledger_path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert agent.write_refusal("a.txt") == 2
    assert "locked" in logged()


@pytest.mark.parametrize("kept", [0, 4096], ids=["all", "after the first page"])
def test_a_damaged_ledger_is_set_aside(agent, ledger_path, kept):
    damaged = ledger_path.read_bytes()[:kept].ljust(ledger_path.stat().st_size, b"x")
    ledger_path.write_bytes(damaged)
    assert agent.news() is None
    assert "damaged" in logged()
    assert Path(f"{ledger_path}.damaged").read_bytes() == damaged
    agent.read("b.txt")
    assert (agent.write_refusal("a.txt"), agent.write_refusal("b.txt")) == (2, None)


def test_a_newer_ledger_is_left_alone(agent, ledger_path):
    with contextlib.closing(sqlite3.connect(ledger_path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = ledger_path.read_bytes()
    assert agent.read("b.txt") is None
    answer = agent.send("PreToolUse", **agent.call("Write", "c.txt", content=""))
    assert answer["permissionDecision"] == "ask"
    assert "needs a newer cltree" in answer["permissionDecisionReason"]
    assert "needs a newer cltree" in logged()
    assert ledger_path.read_bytes() == before


def test_a_full_disk_loses_no_earlier_record(agent, root, ledger_path):
    def leave_room_only_for_the_log():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (root / "a.txt").write_text("outside\n")
    prompt = agent.payload("UserPromptSubmit", prompt="go on")
    assert agent.run(prompt, preexec_fn=leave_room_only_for_the_log) is None
    assert "cannot use the ledger" in logged()
    assert "this turn is not recorded" in agent.warning
    assert agent.news() == ["a.txt"]


def test_a_fifo_for_a_ledger(agent, ledger_path):
    ledger_path.unlink()
    os.mkfifo(ledger_path)
    assert agent.read("a.txt") is None
    assert "ledger" in logged()


def test_a_fifo_is_never_opened(agent, root):
    agent.read("a.txt")
    (root / "a.txt").unlink()
    os.mkfifo(root / "a.txt")
    assert agent.news("@a.txt") == ["a.txt"]
    assert agent.read("a.txt") is None
    assert "a.txt is not hashed: it is not a regular file" in logged()


def test_a_huge_file_is_followed_by_its_stat(agent, root):
    os.truncate(root / "a.txt", 1 << 36)
    agent.read("a.txt")
    assert "a.txt is not hashed: it is too large" in logged()
    assert agent.news() is None
    os.truncate(root / "a.txt", 1 << 35)
    assert agent.news() == ["a.txt"]
