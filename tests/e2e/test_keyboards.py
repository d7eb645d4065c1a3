"""Other layouts, hosts that keep keys or wrap messages, and the help."""

import shlex

import pytest

from cltree.app.help_topics import TOPICS
from tests.e2e.app import CLTREE, CTRL_Q, ESCAPE, F1, F2, IN_PANE, IN_TREE, pasted
from tests.e2e.recorder import READY
from tests.needs import need_program


def test_korean_moves_in_the_tree_and_is_text_in_a_search(start_recording, recorder, project):
    (project / "z ㅓ.txt").touch()
    app = start_recording()
    app.wait_for_row("z ㅓ")
    app.focus_tree()
    app.send("ㅎㅓㅓ\r")
    recorder.expect(app, pasted(" @1.txt "))
    app.focus_tree()
    app.send("/ㅓ")
    app.wait_until(lambda: not app.tree_row("notes.md") and app.tree_row("ㅓ"), "one match")
    app.send("\x1b[12610;5u")
    assert app.wait_for_exit() == 0


def test_ctrl_and_the_q_key_quits_from_the_pane_in_korean(start_recording, recorder):
    app = start_recording()
    app.send("ㅂ")
    recorder.expect(app, "ㅂ".encode())
    app.send("\x1b[12610;5u")
    assert (app.wait_for_exit(), recorder.received()) == (0, "ㅂ".encode())


def test_a_click_cancels_the_question_and_the_key_asks_again(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b]7501;state=working:app=codex\a")
    app.wait_for_status("Codex: working")
    for row in (20, 22):
        app.send(CTRL_Q)
        app.wait_for_status("Codex is working. Quit?")
        app.click(app.columns - 5, row)
        app.wait_for_status(IN_TREE)
    app.send("word")
    app.wait_for_status("Codex does not have the keyboard")
    app.send(CTRL_Q * 2)
    assert app.wait_for_exit() == 0


@pytest.mark.parametrize(
    ("env", "hints"),
    [
        ({"VTE_VERSION": "7006"}, "F2 ? help · F2 tree · ^Q quit"),
        ({"TERM_PROGRAM": "vscode"}, "F2 ? help · F2 tree · F2 Q quit"),
    ],
    ids=["xfce4-terminal", "VS Code"],
)
def test_a_key_that_the_host_leaves_is_in_view(start, recorder, env, hints):
    app = start("--command", recorder.command, env=env)
    app.wait_for_status(hints)
    app.send(F2)
    app.wait_for_status("? help · F2 pane")
    app.send("?")
    app.wait_for("In the tree")
    app.send("Q")
    app.agree("Quit?")
    assert (app.wait_for_exit(), recorder.received()) == (0, b"")


def test_escape_arrives_inside_gnu_screen(start, recorder, tmp_path_factory):
    sockets = tmp_path_factory.mktemp("screen")
    arguments = ("-U", "-c", "/dev/null", CLTREE, "--command", recorder.command)
    app = start(*arguments, program=need_program("screen"), env={"SCREENDIR": str(sockets)})
    try:
        app.wait_for(READY)
        app.wait_for("F2 tree")
        recorder.print("\x1b[?1003hhovering")
        app.wait_for("hovering")
        app.send(ESCAPE)
        recorder.expect(app, b"\x1b")
    finally:
        app.send("\x01\\y")  # It would outlive its terminal.
        app.wait_for_exit()


def test_notifications_pass_while_the_editor_is_open(start_recording, recorder):
    editor = shlex.join(["sh", "-c", "echo editing; read line", "sh"])
    app = start_recording(env={"VISUAL": editor})
    app.move_to("notes.md")
    app.send("e")
    app.wait_for("editing")
    title, answered = "\x1b]0;a title\a", "\x1b]99;a=report;Click\a"
    nested = "\x1bPtmux;\x1b\x1bPtmux;\x1b\x1b\x1b\x1b]9;Far\a\x1b\x1b\\\x1b\\"
    recorder.print(f"{title}{answered}\x1b]9;Done\a{nested}")
    app.wait_until(lambda: f"\x1b]9;Done\a{nested}".encode() in app.output(), "notifications")
    assert title.encode() not in app.output() and answered.encode() not in app.output()
    app.send("\r")
    app.wait_until(lambda: answered.encode() in app.output(), "the one that gets an answer")


def test_help_has_the_keys_of_its_view_on_one_small_screen(start_recording, recorder, project):
    (project / "notes.md").write_text("second draft\n")
    app = start_recording(columns=80, rows=24)
    app.move_to("notes.md")
    for context, key, name in (("tree", "", "Tree"), ("viewer", "p", "Preview")):
        app.send(key)
        app.wait_for_status(name)
        app.send("?")
        for text in (TOPICS[context].title, *TOPICS[context].meanings.values(), "^Q Q"):
            app.wait_for(text)
        assert "accept the hunk" not in app.text()
        app.send("q")
    app.send(F2)
    app.wait_for_status(IN_PANE)
    app.send(F1)
    for text in ("Anywhere", *TOPICS["tree"].meanings.values()):
        app.wait_for(text)
    assert len(recorder.sizes()) == 1
