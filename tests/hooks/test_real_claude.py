"""The plugin in the real Claude Code, judged by the model's requests and the files on disk."""

import json
import os
import re

import pytest

from tests.hooks.events import change_under_the_old_mtime

NOTICE = re.compile(r"rely on it or edit it:((?:\\n- [\w.]+(?: \(deleted\))?)+)")


def tool(name, file=None, **arguments):
    if file:
        arguments["file_path"] = f"{{cwd}}/{file}"
    return {"tools": [{"name": name, "input": arguments}]}


def edit(file, old, new):
    return tool("Edit", file, old_string=old, new_string=new)


def notices(claude):
    return [found.split("\\n- ")[1:] for found in NOTICE.findall(claude.turns()[-1])]


def codes(claude):
    """For each tool call: the guard's code, any other error's text, or nothing."""
    return [
        int(code[1]) if (code := re.search(r"\(code (\d)\)", text)) else text if failed else None
        for text, failed in claude.tool_results()
    ]


def test_changes_are_reported_once_at_the_next_prompt_and_after_a_resume(converse, claude, root):
    (root / "d.txt").write_text("old d.txt\n")
    reads = [tool("Read", name) for name in ("a.txt", "c.txt", "d.txt")]
    with converse([*reads, "Read."]) as say:
        say("look at @b.txt")
        assert notices(claude) == []
        (root / "a.txt").write_text("outside text\n")
        (root / "b.txt").write_text("outside text\n")
        (root / "c.txt").unlink()
        say("second")
        first = ["a.txt", "b.txt", "c.txt (deleted)"]
        assert notices(claude) == [first]
        say("third")
        assert notices(claude) == [first]

    (root / "a.txt").write_text("outside text again\n")
    (root / "b.txt").write_text("outside text again\n")
    (root / "d.txt").unlink()
    with converse([], "--continue") as say:
        for prompt in ("fourth", "fifth"):
            say(prompt)
            assert notices(claude) == [first, ["a.txt", "b.txt", "d.txt (deleted)"]]
    assert "outside text" not in claude.turns()[-1]


def test_a_write_over_a_change_with_the_same_mtime_waits_for_a_read(converse, claude, root):
    read, write = tool("Read", "a.txt"), tool("Write", "a.txt", content="Claude's\n")
    with converse([read, "Read.", write, "Denied.", read, write, "Written."]) as say:
        say("read it")
        change_under_the_old_mtime(root / "a.txt", "the user's\n")
        say("write it")
        assert codes(claude) == [None, 7]
        assert (root / "a.txt").read_text() == "the user's\n"
        say("try again")
    assert codes(claude) == [None, 7, None, None]
    assert "the user's" in claude.tool_results()[2][0]
    assert (root / "a.txt").read_text() == "Claude's\n"


@pytest.mark.parametrize("age", [0, 60, -60], ids=["same mtime", "newer", "older"])
def test_a_second_mention_counts_only_if_the_model_gets_the_file(converse, claude, root, age):
    path = root / "a.txt"
    with converse(["Seen.", tool("Write", "a.txt", content="Claude's\n"), "Done."]) as say:
        say("see @a.txt")
        change_under_the_old_mtime(path, "the user's\n")
        os.utime(path, ns=(0, path.stat().st_mtime_ns + age * 10**9))
        say("rewrite @a.txt")
    assert ("the user's\\n" in claude.turns()[-1]) == bool(age)
    assert codes(claude) == [None if age else 7]
    assert path.read_text() == ("Claude's\n" if age else "the user's\n")


def test_a_mention_after_a_blind_edit_is_a_read(converse, claude, root):
    (root / "a.txt").write_text("old\n" + "filler\n" * 20 + "the last line\n")
    write = tool("Write", "a.txt", content="Claude's\n")
    with converse([edit("a.txt", "old", "new"), write, "Denied.", write]) as say:
        say("edit it")
        say("rewrite @a.txt")
    assert "the last line" in claude.turns()[-1]
    assert codes(claude) == [None, 2, None]


def test_a_mention_that_is_skipped_because_of_a_cat_is_no_read(converse, claude, root):
    write = tool("Write", "a.txt", content="Claude's\n")
    with converse([tool("Bash", command="cat a.txt"), "Seen.", write]) as say:
        say("show it")
        change_under_the_old_mtime(root / "a.txt", "unseen words\n")
        say("rewrite @a.txt")
    assert "unseen words" not in claude.turns()[-1]
    assert codes(claude) == [None, 7]
    assert (root / "a.txt").read_text() == "unseen words\n"


def test_a_mention_that_the_users_rules_keep_back_lets_no_write_through(converse, claude, root):
    settings = json.dumps({"permissions": {"deny": ["Read(./a.txt)"]}})
    with converse([tool("Write", "a.txt", content="Claude's\n")], "--settings", settings) as say:
        say("rewrite @a.txt")
    assert "old a.txt" not in claude.turns()[-1]
    assert (root / "a.txt").read_text() == "old a.txt\n"


@pytest.mark.parametrize(
    "text", [b"old\r\nend\r\n", b"\xef\xbb\xbfold\n", "old\n".encode("utf-16")]
)
def test_line_ends_and_encodings_cause_no_refusal(converse, claude, root, text):
    (root / "a.txt").write_bytes(text)
    writes = [tool("Write", "a.txt", content=f"{word}  \nend\n") for word in ("one", "two")]
    with converse([tool("Read", "a.txt"), edit("a.txt", "old", "new"), *writes]) as say:
        say("work")
        say("go on")
    assert (codes(claude), notices(claude)) == ([None] * 4, [])


def test_an_ordinary_run_meets_nothing_and_the_users_hooks_still_run(converse, claude, root):
    hook = {"type": "command", "command": "echo ran >> ran.log"}
    hooks = {event: [{"hooks": [hook]}] for event in ("UserPromptSubmit", "PreToolUse")}
    (root / ".claude").mkdir()
    (root / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    formatter = tool("Bash", command="sed -i 's/ /  /' a.txt")
    steps = [tool("Read", "a.txt"), edit("a.txt", "old", "new"), formatter]
    with converse([*steps, edit("a.txt", "new", "newer")], "--allowedTools", "Bash") as say:
        say("work")
        say("go on")
        assert (codes(claude), notices(claude)) == ([None] * 4, [])
        assert (root / "a.txt").read_text() == "newer  a.txt\n"
        assert (root / "ran.log").read_text() == "ran\n" * 6
        (root / "a.txt").unlink()
        say("and now")
    assert notices(claude) == [["a.txt (deleted)"]]


def test_strict_mode_denies_edits_of_unread_and_stale_files(converse, claude, root):
    settings = claude.home / ".config/cltree/config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('[guard]\nmode = "strict"\n')
    change = edit("a.txt", "old", "new")
    with converse([change, tool("Read", "a.txt"), "Read.", change, "Denied."]) as say:
        say("edit it")
        (root / "a.txt").write_text("old a.txt\nthe user's\n")
        say("edit it now")
    assert codes(claude) == [6, None, 7]
    assert (root / "a.txt").read_text() == "old a.txt\nthe user's\n"
