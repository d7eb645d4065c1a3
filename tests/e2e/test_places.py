"""Getting to a file: from the pane, in the viewer, and in a tree that remembers."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile

import pytest

from tests.e2e.app import CLTREE, CTRL_Q, ENTER, ESCAPE, IN_PANE, IN_TREE, pasted
from tests.e2e.journeys import send_prompt, start_claude

NUMBERED = "".join(f"entry-{number:02}-text\n" for number in range(1, 61))
CTRL = 16


def test_a_path_that_claude_broke_over_lines_opens_by_mouse_and_by_label(start, claude, project):
    name = f"src/{'long-folder-name/' * 6}deep.py"
    (project / name).parent.mkdir(parents=True)
    (project / name).write_text(NUMBERED)
    claude.prepare([f"The fault is in {name}:42, I think."])
    app = start_claude(start, claude)
    send_prompt(app, "where")
    app.wait_for_pane("think.")
    app.wait_for_status("Claude: done")
    assert name not in app.pane()
    column, row = app.find("is in src/long")  # The list of changed files may show the path too.
    app.click(column + len("is in s"), row, button=CTRL)
    app.wait_for("line 42 of 60")
    app.send("q")
    app.focus_tree()
    app.send("o")
    app.wait_for_pane("1src/long")
    app.send("1")
    app.wait_for("line 42 of 60")


def test_only_a_ctrl_click_on_a_path_is_kept_from_the_child(start, project, tmp_path):
    (tmp_path / "plan.md").write_text("# Plan\n\n- **bold** step\n")
    link = f"\x1b]8;;file://{tmp_path}/plan.md\x1b\\the plan\x1b]8;;\x1b\\"
    text = f"\x1b[?1000h\x1b[?1006hnothing {link}\n"
    code = f"import os,tty\ntty.setcbreak(0)\nprint({text!r})\nwhile 1: print(os.read(0,99))"
    app = start("--command", shlex.join([sys.executable, "-c", code]))
    app.wait_for_status(IN_PANE)
    app.wait_for_pane("the plan")
    app.click(9, 0, button=CTRL)
    app.wait_for("- **bold** step")
    app.send("m")
    app.wait_for("• bold step")
    app.send("q")
    app.wait_for_status(IN_PANE)
    app.click(1, 0, button=CTRL)
    app.click(10, 0)
    for report in ("<16;2;1M", "<16;2;1m", "<0;11;1M", "<0;11;1m"):
        app.wait_for_pane(report)
    assert "<16;10;1" not in app.pane()


def test_the_editor_opens_at_the_line_that_was_gone_to(start_recording, project, tmp_path):
    (project / "notes.md").write_text(NUMBERED)
    (editor := tmp_path / "nano").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/asked\n')
    editor.chmod(0o755)
    app = start_recording(env={"VISUAL": str(editor)})
    app.move_to("notes.md")
    app.send("p:99" + ENTER)
    app.wait_for_status("The file has 60 lines")
    app.send(":37" + ENTER)
    app.wait_for("line 37 of 60")
    app.send("e")
    app.agree("Open your editor?")
    asked, wanted = tmp_path / "asked", f"+37 {project}/notes.md\n"
    app.wait_until(lambda: asked.exists() and asked.read_text() == wanted, "the editor")


def test_a_dropped_file_reaches_claude_from_the_tree(start_recording, recorder, project):
    app = start_recording()
    app.focus_tree()
    app.send(pasted("/no/such/file"))
    app.wait_for_status("Claude does not have the keyboard")
    app.send(drop := pasted(f"'{project}/my file.txt' "))
    recorder.expect(app, drop)
    app.wait_for_status(IN_PANE)


def test_a_link_to_a_folder_opens_and_a_loop_ends(start_recording, project):
    (project / "skills").symlink_to("src")
    (project / "src/again").symlink_to("../skills")
    app = start_recording()
    app.click_row("skills")
    app.wait_for_row("a.py")
    (project / "src/later.py").touch()
    app.wait_for_row("later.py")
    app.click_row("again")
    app.wait_for_status("leads back")
    app.send("r" + ESCAPE)
    app.wait_for_status(IN_PANE)
    assert sum("a.py" in line for line in app.tree()) == 1


def test_the_tree_is_as_it_was_left_and_flags_win(start, project):
    (project / ".hidden").touch()
    app = start("--command", "cat")
    app.move_to("src")
    usual = app.tree_column()
    app.send("lj.>>")
    app.wait_until(lambda: app.tree_column() == usual - 12, "a wider tree")
    app.send(CTRL_Q + CTRL_Q)
    app.wait_for_exit()

    app = start("--command", "cat", "-w", "30", "--no-show-hidden")
    app.wait_until(lambda: "›" in app.tree_row("a.py"), "the cursor")
    assert (app.tree_column(), app.tree_row(".hidden")) == (usual, "")
    app.send(CTRL_Q + CTRL_Q)
    app.wait_for_exit()

    app = start("--command", "cat")
    app.wait_for_row(".hidden")
    app.wait_until(lambda: app.tree_column() == usual - 12, "the wider tree")


def test_a_dotfiles_repository_has_status_and_diff(start_recording, project, tmp_path):
    (project / ".git").rename(tmp_path / "dotfiles")
    (project / "notes.md").write_text("second draft\n")
    app = start_recording(env={"GIT_DIR": f"{tmp_path}/dotfiles", "GIT_WORK_TREE": str(project)})
    app.wait_for_panel("1 changed")
    app.move_to("notes.md")
    app.wait_for_status(IN_TREE)
    app.send("d")
    app.wait_for("− first draft")


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_name_with_vowel_signs_keeps_its_mark_under_tmux(start, project):
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["-u", "-S", f"{folder}/socket", "-f", os.devnull]
        command = shlex.join([str(CLTREE), "--command", "cat", "--no-icons"])
        app = start(*tmux, "new-session", command, program="tmux", env={"LC_ALL": "C.UTF-8"})

        def marked():
            shown = subprocess.check_output(["tmux", *tmux, "capture-pane", "-p"], text=True)
            rows = [line for line in shown.splitlines() if "किताब.txt" in line]
            return rows and rows[-1].replace(" ", "")[:-1].endswith("txt+")

        try:
            app.wait_for("notes.md")
            (project / "किताब.txt").write_text("new\n")
            app.wait_until(marked, "the mark, and the border after it")
        finally:
            subprocess.run(["tmux", *tmux, "kill-server"], check=False)


def test_a_word_that_passes_through_the_labels_opens_nothing(start_recording):
    app = start_recording()
    app.focus_tree()
    app.send("joke")
    app.wait_for_status("No such label")
    assert "cancels" not in app.status()
