import os
from pathlib import Path

import pytest

from cltree.claude.guard.checks import SEARCH_LIMIT_BYTES, Edit, Target, ToolCheck, check_edit
from cltree.claude.guard.policy import Policy
from cltree.core.state import log_path

EDIT = {"old_string": "one", "new_string": "1"}


@pytest.fixture
def judge(tmp_path, settings_file):
    """The code that a tool's call gets, or None. Bytes are the whole of the user's settings."""
    for name in ("a.txt", "a.lock", "a.ipynb"):
        (tmp_path / name).write_text("one two two\n")

    def judge(mode, tool, name, knowledge, tool_input=EDIT):
        guard = f'[guard]\nprotected = ["*.lock"]\nmode = "{mode}"'
        settings_file.write_bytes(mode if isinstance(mode, bytes) else guard.encode())
        path = str(tmp_path / name)
        refusal = (
            ToolCheck(Policy(str(tmp_path)), tool, tool_input, path).verdict(knowledge).refusal
        )
        return refusal and refusal.code

    return judge


def test_mending_each_failure_in_turn_meets_every_code_in_order():
    target = Target("a", kind="missing", protected_by="a", is_notebook=True, text="aaa")
    edit = Edit("x", "x")
    for code, advice, holder, fact, value in [
        (1, "differs", edit, "new", "y"),
        (2, "ask the user", target, "protected_by", None),
        (4, "create it", target, "kind", "file"),
        (5, "NotebookEdit", target, "is_notebook", False),
        (6, "Read it first", target, "knowledge", "stale"),
        (7, "Read it again", target, "knowledge", "fresh"),
        (8, "exactly", edit, "old", "aa"),
        (9, "replace all", edit, "replace_all", True),
    ]:
        refusal = check_edit(target, [edit])
        assert refusal.code == code
        assert advice in refusal.message
        setattr(holder, fact, value)
    assert check_edit(target, [edit]) is None


def test_each_step_of_a_multi_edit_sees_the_one_before():
    target = Target("a", knowledge="fresh", text="one")
    assert check_edit(target, [Edit("one", "two"), Edit("two", "three")]) is None
    refusal = check_edit(target, [Edit("one", "two"), Edit("one", "three")])
    assert refusal.code == 8
    assert "Edit 2 of 2" in refusal.message


def test_an_empty_old_string_fits_only_an_empty_file():
    assert check_edit(Target("a", knowledge="fresh", text=""), [Edit("", "x")]) is None
    assert check_edit(Target("a", knowledge="fresh", text="y"), [Edit("", "x", True)]).code == 8


@pytest.mark.parametrize(
    ("tool", "name", "knowledge", "tool_input", "protect", "strict"),
    [
        ("Edit", "a.txt", "fresh", EDIT, None, None),
        ("Edit", "a.lock", "fresh", {**EDIT, "new_string": "one"}, 2, 1),
        ("Edit", "a.lock", "fresh", EDIT, 2, 2),
        ("Edit", "gone", "unread", EDIT, None, 4),
        ("Edit", "a.ipynb", "fresh", EDIT, None, 5),
        ("Edit", "a.txt", "unread", EDIT, None, 6),
        ("Edit", "a.txt", "stale", EDIT, None, 7),
        ("Edit", "a.txt", "fresh", {**EDIT, "old_string": "two"}, None, 9),
        ("Edit", "a.txt", "fresh", {**EDIT, "old_string": "two", "replace_all": True}, None, None),
        ("Edit", "a.txt", "stale", {"old_string": 3}, None, 7),
        ("MultiEdit", "a.txt", "fresh", {"edits": [EDIT, EDIT]}, None, 8),
        ("NotebookEdit", "a.ipynb", "fresh", {}, None, None),
        ("NotebookEdit", "a.ipynb", "stale", {}, None, 7),
        ("Write", "a.txt", "fresh", {}, None, None),
        ("Write", "a.txt", "unread", {}, 2, 2),
        ("Write", "a.txt", "stale", {}, 7, 7),
        ("Write", "gone", "stale", {}, None, None),
        ("Write", "new/b.lock", "unread", {}, 2, 2),
    ],
)
def test_modes(judge, tool, name, knowledge, tool_input, protect, strict):
    modes = ("off", "protect", "strict")
    assert [judge(m, tool, name, knowledge, tool_input) for m in modes] == [None, protect, strict]


def test_a_pipe_or_a_huge_file_is_never_read(judge, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert judge("strict", "Edit", "pipe", "fresh") == 4
    assert judge("protect", "Write", "pipe", "unread") is None
    os.truncate(tmp_path / "a.txt", 1000 * SEARCH_LIMIT_BYTES)
    assert judge("strict", "Edit", "a.txt", "fresh", {**EDIT, "old_string": "three"}) is None
    assert "was not checked" in Path(log_path()).read_text()


@pytest.mark.parametrize(
    ("mine", "theirs", "logged"),
    [
        (b"[guard", '[guard]\nprotected = ["a.txt"]', "not valid TOML"),
        (b'[guard]\nprotected = ["a.txt"]', "[guard", "not valid TOML"),
        (b'[guard]\nprotected = ["a.txt"]\nmode = "of"', "", "guard.mode must be"),
        (b"", '[guard]\nprotected = ["a.txt"]\nmode = "off"', "cannot set guard.mode"),
        (b"", 'command = "sh"\n[guard]\nprotected = ["a.txt"]', 'project setting: "command"'),
        (b'[guard]\nprotected = ["a.txt"]', "version = 2", "needs a newer cltree"),
        (b'[guard]\nprotected = ["a.txt"]', 'protected = ["b"]', "belongs under [guard]"),
    ],
)
def test_a_broken_setting_is_logged_and_the_rest_applies(judge, tmp_path, mine, theirs, logged):
    (tmp_path / ".cltree").mkdir()
    (tmp_path / ".cltree/config.toml").write_text(theirs)
    assert judge(mine, "Edit", "a.txt", "fresh") == 2
    assert logged in Path(log_path()).read_text()


def test_a_project_cannot_unprotect_a_path_of_the_users(judge, tmp_path):
    (tmp_path / ".cltree").mkdir()
    (tmp_path / ".cltree/config.toml").write_text('[guard]\nprotected = ["!a.lock"]')
    assert judge("protect", "Edit", "a.lock", "fresh") == 2
