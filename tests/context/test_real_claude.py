"""What the real Claude Code sends the model in a project after `init`."""

import subprocess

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
