"""The ledger follows what the real Claude Code gives the model, and what it takes away."""

import json

import pytest

from tests.hooks.test_real_claude import codes, edit, notices, tool

BASH = ("--allowedTools", "Bash")


def bash(command):
    return tool("Bash", command=command)


def write(name):
    return tool("Write", name, content="Claude's\n")


@pytest.fixture
def long(root):
    (root / "long.txt").write_text("".join(f"line {number}\n" for number in range(1, 501)))


@pytest.mark.parametrize("by_bash", [False, True])
def test_commands_and_tools_give_the_same_notices_and_answers(
    converse, claude, root, long, by_bash
):
    steps = [
        (tool("Read", "a.txt"), bash("cat a.txt")),
        (tool("Read", "b.txt"), bash("sed -n 1,5p b.txt")),
        (tool("Read", "c.txt"), bash("mkdir sub; cd sub; cat ../c.txt; cd ..")),
        (edit("c.txt", "old", "new"), bash("sed -i s/old/new/ c.txt")),
        (tool("Write", "new.py", content=""), bash("touch new.py")),
        (tool("Read", "long.txt", limit=5), bash("head -5 long.txt")),
    ]
    writes = [write(name) for name in ("c.txt", "new.py", "long.txt")]
    with converse([*(step[by_bash] for step in steps), "Done.", *writes], *BASH) as say:
        say("work")
        (root / "a.txt").write_text("outside\n")
        (root / "b.txt").unlink()
        say("write")
    assert notices(claude) == [["a.txt", "b.txt (deleted)"]]
    assert codes(claude) == [None] * 8 + [2]
    assert "lines 6-500" in claude.tool_results()[-1][0]


def test_output_that_is_cut_to_a_preview_is_a_partial_read(converse, claude, root):
    (root / "big").write_text("".join(f"long line number {at} of text\n" for at in range(1, 3001)))
    with converse([bash("cat big"), write("big")], *BASH) as say:
        say("work")
    (preview, _), (refusal, _) = claude.tool_results()
    shown = preview.count("of text")
    assert f"lines {shown + 1}-3000" in refusal


def test_a_mention_of_some_lines_needs_the_rest_read(converse, claude, long):
    rest = tool("Read", "long.txt", offset=3)
    with converse([write("long.txt"), rest, write("long.txt"), write("a.txt")]) as say:
        say("see @long.txt#L1-2 and @a.txt")
    assert codes(claude) == [2, None, None, None]
    assert "lines 3-500" in claude.tool_results()[0][0]


def test_a_mention_in_a_blocked_prompt_is_no_read(converse, claude):
    hook = {"type": "command", "command": "! grep -q @a.txt || exit 2"}
    settings = json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    with converse([write("a.txt")], "--settings", settings) as say:
        say("see @a.txt")
        say("write it")
    assert codes(claude) == [2]


def test_memory_files_may_be_overwritten(converse, claude, root):
    (root / "sub").mkdir()
    for name in ("CLAUDE.md", "sub/CLAUDE.md", "sub/a.txt"):
        (root / name).write_text("rules\n")
    nested = write("sub/CLAUDE.md")
    with converse([write("CLAUDE.md"), nested, tool("Read", "sub/a.txt"), nested]) as say:
        say("work")
    assert codes(claude) == [None, 2, None, None]


def test_a_forked_session_keeps_what_was_read(converse, claude):
    with converse([tool("Read", "a.txt")]) as say:
        say("read")
    with converse([write("a.txt"), write("b.txt")], "--continue", "--fork-session") as say:
        say("write")
    assert codes(claude) == [None, None, 2]
