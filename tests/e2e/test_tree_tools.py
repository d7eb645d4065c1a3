"""Selecting, copying, editing and sizing from the tree."""

import base64
import re
import shlex
import subprocess

import pytest

from tests.e2e.app import CTRL_C, ENTER, F2, IN_PANE, IN_TREE, pasted
from tests.needs import need_program


def test_sixty_selected_files_arrive_in_one_paste(start_recording, recorder, project):
    names = [f"many/{number:02}.txt" for number in range(60)]
    (project / "many").mkdir()
    for name in names:
        (project / name).write_text("x" * 100)
    app = start_recording()
    app.move_to("many")
    app.send("l" + "j " * 60)
    app.wait_for_status("60 selected, 6.0 KB")
    app.send("@")
    recorder.expect(app, pasted(f" {' '.join('@' + name for name in names)} "))
    app.wait_until(lambda: "selected" not in app.status(), "the selection to clear")


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        (".env", b"KEY=1", "looks like a secret"),
        ("blob", b"\0\1", "binary, will not attach"),
        ("huge.txt", b"x" * 300_000, "too large, will not attach"),
    ],
    ids=["secret", "binary", "large"],
)
def test_a_doubtful_file_is_named(start_recording, project, name, content, warning):
    (project / name).write_bytes(content)
    app = start_recording("-a")
    app.move_to(name)
    app.send(" ")
    app.wait_for_status(f"{warning}: {name}")
    app.send("x")
    app.wait_until(lambda: warning not in app.status(), "the selection to clear")
    app.send(ENTER)
    app.wait_for_status(f"{warning}: {name}")


def test_a_secret_outranks_other_warnings_and_a_deleted_file_is_left_out(
    start_recording, recorder, project
):
    for name in ("x.bin", "y-a-long-name-for-the-production-signing-key-of-this-year.pem", "z.txt"):
        (project / name).touch()
    app = start_recording(columns=70)
    app.focus_tree()
    app.send("G k k ")
    app.wait_for_status("looks like a secret: y-a-long")
    (project / "z.txt").unlink()
    app.send("@")
    app.wait_until(lambda: b"@x.bin" in recorder.received(), "the paste")
    assert b"z.txt" not in recorder.received()
    app.wait_for_status("looks like a secret: y-a-long")


def test_a_root_that_vanishes_is_reported(start_recording, project):
    app = start_recording()
    app.wait_for_row("notes.md")
    project.rename(project.with_name("moved"))
    app.wait_for_status("the folder is gone")


def test_y_copies_the_path(start_recording):
    app = start_recording()
    app.move_to("src")
    app.send("ljy")
    app.wait_for_status("Copied src/a.py")
    assert b"\x1b]52;c;" + base64.b64encode(b"src/a.py") in app.output()


def test_m_shows_marked_files_only_and_hidden_ones_too(start_recording, project):
    app = start_recording()
    app.focus_tree()
    app.send("m")
    app.wait_for_row("No new changes")
    (project / "src/.hidden").write_text("new")
    app.wait_for_row(".hidden")
    assert not app.tree_row("notes.md") and not app.tree_row("a.py")
    app.send("m")
    app.wait_for_row("notes.md")


def test_git_status_and_branch_are_fresh(start_recording, project):
    (project / "notes.md").write_text("changed before the start")
    app = start_recording()
    app.wait_until(lambda: " ~ " in app.tree_row("notes.md"), "git's mark")
    assert "main" in app.tree()[0]
    for command in ("checkout -qb topic", "commit -qam Change"):
        subprocess.run(["git", *command.split()], cwd=project, check=True)
    app.wait_until(lambda: "topic" in app.tree()[0], "the new branch")
    app.wait_until(lambda: " ~ " not in app.tree_row("notes.md"), "git's mark to go")


def test_the_child_runs_on_while_the_editor_has_the_terminal(start_recording, recorder, project):
    app = start_recording(env={"VISUAL": f"{need_program('vim')} -u NONE -n"})
    app.move_to("notes.md")
    app.send("e")
    app.wait_for("first draft")
    recorder.print("\x1b[5nmeanwhile")
    recorder.expect(app, b"\x1b[0n")
    assert "meanwhile" not in app.text()
    app.send("Iedited \x1b:wq\r")
    app.wait_for_status(IN_TREE)
    app.wait_for_pane("meanwhile")
    assert (project / "notes.md").read_text() == "edited first draft\n"


def test_ctrl_c_in_the_editor_ends_only_the_editor(start_recording):
    editor = shlex.join(["sh", "-c", "stty -echo; echo editing; read line", "sh"])
    app = start_recording(env={"VISUAL": editor})
    app.move_to("notes.md")
    app.send("e")
    app.wait_for("editing")
    app.send(CTRL_C)
    app.wait_for_status("ended with status 130")
    app.wait_for_row("notes.md")


def test_a_missing_editor_is_named(start_recording):
    app = start_recording(env={"VISUAL": "no-such-editor"})
    app.move_to("notes.md")
    app.send("e")
    app.wait_for_status("Cannot run no-such-editor")


def test_keys_size_and_hide_the_tree(start_recording, recorder):
    app = start_recording()
    app.focus_tree()
    for key, columns in ((">", 78), ("<", 84), ("z", 120), (F2, 84)):
        app.send(key)
        app.wait_until(lambda c=columns: recorder.sizes()[-1][0] == app.tree_column() == c, key)


def test_dragging_the_border_resizes_the_child_once(start_recording, recorder):
    app = start_recording()
    app.wait_for_row("notes.md")
    app.send("\x1b[<0;85;10M")
    for column in range(84, 64, -1):
        app.send(f"\x1b[<32;{column};10M")
        app.wait_until(lambda c=column: app.tree_column() == c - 1, "the border to follow")
    app.send("\x1b[<0;65;10m")
    app.wait_until(lambda: len(recorder.sizes()) > 1, "the resize")
    assert recorder.sizes() == [(84, 29), (64, 29)]
    assert IN_PANE in app.status()


def test_no_color_and_no_icons(start_recording, project):
    app = start_recording("--no-icons", env={"NO_COLOR": "1"})
    (project / "new.txt").write_text("new")
    app.wait_for_row("new.txt")
    app.focus_tree()
    app.send("?")
    app.wait_for("Anywhere")
    assert "▸ src" in app.tree_row("src")
    codes = {
        code for sgr in re.findall(rb"\x1b\[([\d;]*)m", app.output()) for code in sgr.split(b";")
    }
    assert codes <= {b"", b"0", b"1", b"2", b"4", b"7", b"8", b"39", b"49"}
