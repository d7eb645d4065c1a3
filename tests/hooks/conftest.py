import subprocess

import pytest

from tests.e2e.app import CLTREE
from tests.hooks.events import Agent, logged


@pytest.fixture
def root(tmp_path):
    for name in ("a.txt", "b.txt", "c.txt"):
        (tmp_path / name).write_text(f"old {name}\n")
    return tmp_path


@pytest.fixture
def agent(root):
    return Agent(root)


@pytest.fixture
def plugin(home, monkeypatch):
    # The offline Claude Code has a home of its own.
    monkeypatch.setenv("CLTREE_STATE_DIR", str(home / "state"))
    yield subprocess.check_output([CLTREE, "plugin"], text=True).strip()
    assert logged() == ""


@pytest.fixture
def converse(claude, root, plugin):
    def converse(replies, *arguments):
        claude.prepare(replies, permission_mode="acceptEdits")
        return claude.conversation(root, "--plugin-dir", plugin, *arguments)

    return converse
