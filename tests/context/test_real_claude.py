"""What the real Claude Code sends the model in a project after `init`."""

import subprocess
import sys

from cltree.context.library.catalogue import Library
from tests.context.running import install, put


def test_it_sends_the_text_lists_the_skill_and_runs_the_hook(claude, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    install(tmp_path, "--tools", "all")
    put(tmp_path, "unfinished.txt", "half\n")
    hook = tmp_path / ".cltree/hooks/base-uncommitted.sh"
    reminder = subprocess.check_output([hook], input="{}", text=True).splitlines()[0]
    memory = (Library(tmp_path).latest("base").folder / "memory.md").read_text()
    rule = max((line for line in memory.splitlines() if not {'"', "\\"} & set(line)), key=len)

    claude.prepare(["Hello."])
    with claude.conversation(tmp_path) as say:
        say("hello")
    (sent,) = claude.turns()
    assert rule in sent
    assert "- load-context: " in sent
    assert "- reload-context: " not in sent  # A command is for the user to call.
    assert len(reminder) > 20
    assert sent.count(reminder) == 1


def test_it_hears_only_of_the_fault_that_its_edit_made(claude, tmp_path):
    install(tmp_path, "--fragments", "python-uv")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    file = put(tmp_path, "a.py", "a = old\nb = 1\n" + "# A file of some size.\n" * 1000)
    read = {"name": "Read", "input": {"file_path": str(file)}}
    change = {"file_path": str(file), "old_string": "b = 1", "new_string": "b = fresh"}
    replies = [{"tools": [read]}, {"tools": [{"name": "Edit", "input": change}]}, "Done."]
    claude.prepare(replies, permission_mode="acceptEdits")
    with claude.conversation(tmp_path) as say:
        say("edit")
    sent = claude.turns()[-1]
    assert "Undefined name `fresh`" in sent and "`old`" not in sent
