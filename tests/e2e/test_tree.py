"""What the tree shows, and what it inserts."""

import os
import sys

import pytest

from tests.e2e.app import ENTER, IN_PANE, IN_TREE, pasted


def test_enter_inserts_one_paste_and_moves_to_the_pane(start_recording, recorder):
    app = start_recording()
    app.move_to("my file.txt")
    app.send(ENTER)
    app.wait_for_status(IN_PANE)
    app.send("a")
    recorder.expect(app, pasted(' @"my file.txt" ') + b"a")


def test_a_double_click_inserts_once(start_recording, recorder):
    app = start_recording()
    app.click(*app.wait_for_row("1.txt"), times=2)
    recorder.expect(app, pasted(" @1.txt "))
    app.click_row("notes.md")
    recorder.expect(app, pasted(" @1.txt ") + pasted(" @notes.md "))


def test_a_blocked_child_gets_no_byte_until_it_is_free(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b]7501;state=blocked:kind=permission\a")
    app.wait_for_status("blocked")
    app.move_to("1.txt")
    app.send(ENTER + ENTER)
    app.wait_for_status("waits")
    app.send("\ta")
    recorder.expect(app, b"a")
    recorder.print("\x1b]7501;state=working\a")
    recorder.expect(app, b"a" + pasted(" @1.txt "))
    app.wait_until(lambda: "waits" not in app.status(), "the notice to go")


def test_at_mentions_a_folder(start_recording, recorder):
    app = start_recording()
    app.move_to("src")
    app.send("@")
    recorder.expect(app, pasted(" @src "))


def test_c_moves_a_shell_and_later_mentions_are_absolute(start, project):
    app = start("--command", "sh", columns=240, env={"PS1": "ready> "})
    app.wait_for_pane("ready>")
    app.move_to("sub dir")
    app.send("c")
    app.wait_for_pane(f"cd '{project}/sub dir'")
    app.wait_for_status(IN_PANE)
    app.send(" && cat src/a.py" + ENTER)
    app.wait_for_pane("text of the namesake")
    app.click_row("1.txt")
    app.wait_for_pane(f"@{project}/1.txt")


@pytest.mark.parametrize("name", ["odd#1.md", "odd\x1b[201~\r"], ids=["hash", "escape"])
def test_a_name_that_cannot_be_attached_sends_nothing(start_recording, recorder, project, name):
    (project / name).touch()
    app = start_recording()
    app.move_to("odd")
    app.send(ENTER)
    app.wait_for("cannot attach")
    app.click_row("1.txt")
    recorder.expect(app, pasted(" @1.txt "))


def test_awkward_names_are_shown_safely(start_recording, project):
    names = ["[red]x[bold]", "한글 메모.md", "bell\a\x1b]0;title\a", "two\nlines"]
    if sys.platform != "darwin":  # Its file system refuses the name.
        names.append(os.fsdecode(b"caf\xe9"))
    for name in names:
        (project / name).touch()
    app = start_recording()
    for shown in ("[red]x[bold]", "한글 메모.md", "bell", "two"):
        app.wait_for_row(shown)
    assert "lines" in app.tree_row("two")
    assert "\x1b]0;title" not in app.output().decode()
    assert len({line[0] + line[-1] for line in app.tree()[1:-1]}) == 1


def test_changes_are_marked_live_without_taking_focus(start_recording, project):
    app = start_recording()
    app.wait_for_row("notes.md")
    unmarked = app.tree_row("notes.md")[1:-1]
    (project / "notes.md").write_text("changed")
    (project / "zebra.txt").touch()
    app.wait_for_row("zebra.txt")
    app.wait_until(lambda: app.tree_row("notes.md")[1:-1] != unmarked, "a mark on notes.md")
    assert IN_PANE in app.status()

    (project / "zebra.txt").unlink()
    (project / "notes.md").write_text("first draft\n")
    (project / "last.txt").touch()
    app.wait_for_row("last.txt")
    app.focus_tree()
    app.send("x")
    app.wait_until(lambda: app.tree_row("notes.md")[1:-1] == unmarked, "the mark to go")
    assert not app.tree_row("zebra.txt")
    assert IN_TREE in app.status()


def test_hidden_files_show_on_request_and_ignored_ones_never(start_recording, project):
    (project / ".gitignore").write_text("*.log\n")
    (project / "debug.log").touch()
    app = start_recording("--show-hidden")
    app.wait_for_row(".gitignore")
    assert not app.tree_row("debug.log")
    app.focus_tree()
    app.send(".")
    app.wait_until(lambda: not app.tree_row(".gitignore"), ".gitignore to be hidden")


def test_search_finds_a_file_in_a_closed_folder(start_recording, recorder, project):
    (project / "src/parser.py").touch()
    app = start_recording()
    app.wait_for_row("src")
    app.focus_tree()
    app.send("/parser")
    app.wait_for_row("parser.py")
    app.send(ENTER)
    recorder.expect(app, pasted(" @src/parser.py "))


def test_a_name_is_not_run_by_a_shell(start, project):
    (project / "$(touch MADE).txt").touch()
    app = start("--command", "sh")
    app.move_to("$(touch MADE)")
    app.send(ENTER * 2)
    app.wait_for_pane("not found")
    assert not (project / "MADE").exists()


def test_keys_right_behind_a_click_follow_the_focus(start_recording, recorder):
    app = start_recording()
    column, row = app.wait_for_row("1.txt")
    app.focus_tree()
    report = f"\x1b[<0;{column + 1};{row + 1}"
    app.send(f"{report}M{report}mhello")
    recorder.expect(app, pasted(" @1.txt ") + b"hello")


def test_escape_in_one_read_with_the_next_key_leaves_the_tree(start_recording, recorder):
    app = start_recording()
    app.focus_tree()
    app.send("\x1bhello")
    recorder.expect(app, b"hello")


def test_a_held_mention_is_not_joined_to_a_command(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b]7501;state=blocked\a")
    app.wait_for_status("blocked")
    app.move_to("1.txt")
    app.send(ENTER + "c")
    app.wait_for_status("answer Claude first")
    recorder.print("\x1b]7501;state=idle\a")
    recorder.expect(app, pasted(" @1.txt "))
