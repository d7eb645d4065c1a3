"""The child's modes, queries and messages, between it and the host."""

import os
import signal

import pytest

from cltree.terminal.emulator import modes
from tests.e2e.app import F2, IN_PANE, IN_TREE

BACKGROUND, DARK = "\x1b]11;?\a", "\x1b]11;rgb:1111/2222/3333\a"
STATUS, FINE = "\x1b[5n", "\x1b[0n"
CAPABLE = {
    BACKGROUND: DARK,
    "\x1b]10;?\x1b\\": "\x1b]10;rgb:ee/ee/ee\x1b\\",
    "\x1b[?u": "\x1b[?0u",
    "\x1b[?4m": "\x1b[>4;0m",
    "\x1b[?2031$p": "\x1b[?2031;2$y",
    "\x1b[?996n": "\x1b[?997;1n",
}
KEYBOARD_MODES = "\x1b[>5u\x1b[>4;2m\x1b[?1h"
QUERIES = f"{KEYBOARD_MODES}\x1b[?u{STATUS}\x1b[?4m{BACKGROUND}\x1b]10;?\x1b\\\x1b[?2031$p{STATUS}"


def keyboard(screen):
    is_application = modes.APPLICATION_CURSOR in screen.mode
    return screen.page.keyboard_flags[-1], screen.modify_other_keys, is_application


def test_keyboard_modes_are_mirrored_only_while_the_pane_has_focus(start_recording, recorder):
    app = start_recording()
    recorder.print(KEYBOARD_MODES)
    for expected in ((5, 2, True), (0, 0, False), (5, 2, True)):
        app.wait_until(lambda expected=expected: app.screen(keyboard) == expected, expected)
        app.send(F2)


@pytest.mark.parametrize(
    ("focus", "help_key", "quit_key"),
    [
        ("\x1b[92;5u\x1b[92;5:3u", "\x1b[P", "\x1b[113;5u"),
        ("\x1b[1;129Q\x1b[1;129:3Q", "\x1b[11;65~", "\x1b[1081::113;197u"),
        ("\x1b[27;5;92~", "\x1bOP", "\x1b[27;5;113~"),
    ],
    ids=["kitty", "kitty with locks and Cyrillic", "modifyOtherKeys"],
)
def test_own_keys_work_in_every_encoding(start_recording, recorder, focus, help_key, quit_key):
    app = start_recording()
    recorder.print(KEYBOARD_MODES)
    for status in (IN_TREE, IN_PANE):
        app.send(focus)
        app.wait_for_status(status)
    app.send(help_key)
    app.wait_for("switch between pane and tree")
    app.send(quit_key)
    assert app.wait_for_exit() == 0
    assert (recorder.received(), app.unrestored()) == (b"", [])


@pytest.mark.parametrize("victim", ["child", "cltree"])
def test_mirrored_modes_are_restored_after_a_kill(start_recording, recorder, victim):
    app = start_recording()
    recorder.print(f"{KEYBOARD_MODES}\x1b[?1003;1004;2031h\x1b[5 qset")
    app.wait_for_pane("set")
    assert "mode 2031" in app.unrestored()
    os.kill(recorder.pid() if victim == "child" else app.pid(), signal.SIGKILL)
    app.wait_until(lambda: not app.unrestored(), app.unrestored)
    assert app.screen(lambda screen: screen.cursor_shape) == 0


def test_a_capable_host_is_heard_in_order(start_recording, recorder):
    app = start_recording(answers=CAPABLE)
    recorder.print(QUERIES)
    replies = f"\x1b[?5u{FINE}\x1b[>4;2m{DARK}\x1b]10;rgb:ee/ee/ee\x1b\\\x1b[?2031;2$y{FINE}"
    recorder.expect(app, replies.encode())


@pytest.mark.parametrize("is_mute", [False, True], ids=["plain", "mute"])
def test_nothing_is_claimed_for_a_host_that_does_not_answer(start_recording, recorder, is_mute):
    app = start_recording()
    app.is_mute = is_mute
    recorder.print(QUERIES)
    recorder.expect(app, f"{FINE}\x1b[?2031;0$y{FINE}".encode())


def test_a_late_answer_does_not_cost_the_next_one(start_recording, recorder):
    app = start_recording()
    app.is_mute = True
    recorder.print(f"\x1b[?u{STATUS}")
    recorder.expect(app, FINE.encode())
    recorder.print(BACKGROUND + STATUS)
    app.wait_until(lambda: BACKGROUND.encode() in app.output(), "the query")
    app.send(f"\x1b[?0u\x1b[?62c{DARK}\x1b[?62c")
    recorder.expect(app, (FINE + DARK + FINE).encode())


def test_theme_changes_reach_only_a_child_that_asked(start_recording, recorder):
    app = start_recording(answers=CAPABLE)
    app.send("\x1b[?997;2na")
    recorder.expect(app, b"a")
    recorder.print("\x1b[?2031h\x1b[?996n")
    recorder.expect(app, b"a\x1b[?997;1n")
    app.wait_until(lambda: "mode 2031" in app.unrestored(), "the mode on the host")
    app.send("\x1b[?997;2n")
    recorder.expect(app, b"a\x1b[?997;1n\x1b[?997;2n")


def test_messages_reach_the_host_but_clipboard_reads_do_not(start_recording, recorder):
    app = start_recording()
    reads = "\x1b]52;c;?\a\x1bPtmux;\x1b\x1b]52;c;?\a\x1b\\"
    bodies = ["0;title", "9;done", "9;4;1;50", "99;;done", "777;notify;a;b", "52;c;aGk="]
    recorder.print(reads + "\a" + "".join(f"\x1b]{body}\x1b\\" for body in bodies))
    recorder.print("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\")
    app.wait_for_pane("link")
    for text in ("\a", *(f"\x1b]{body}\x1b\\" for body in bodies), "8;;https://example.com"):
        app.wait_until(lambda text=text: text.encode() in app.output(), repr(text))
    assert b"52;c;?" not in app.output()
    app.send("\x1b]52;c;c2VjcmV0\aa")
    recorder.expect(app, b"a")


def test_the_cursor_has_the_childs_shape_and_visibility(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b[6 q\x1b[?25l")
    app.wait_until(lambda: app.screen(lambda screen: screen.cursor_shape) == 6, "a bar")
    app.wait_until(lambda: app.cursor() is None, "no cursor")
    recorder.print("\x1b[3;4H\x1b[?25h")
    app.wait_until(lambda: app.cursor() == (3, 2), "the cursor")
    app.focus_tree()
    app.wait_until(lambda: app.cursor() is None, "no cursor")


def test_focus_events_reach_only_a_child_that_asked(start_recording, recorder):
    app = start_recording()
    app.send("\x1b[I\x1b[Oa")
    recorder.expect(app, b"a")
    recorder.print("\x1b[?1004h")
    app.wait_until(lambda: "mode 1004" in app.unrestored(), "the mode on the host")
    app.focus_tree()  # The window's focus came back while the host was not reporting it.
    recorder.expect(app, b"a\x1b[O")
    app.send(f"\x1b[O\x1b[I{F2}")
    recorder.expect(app, b"a\x1b[O\x1b[I")
    app.send("\x1b[O\x1b[I")
    recorder.expect(app, b"a\x1b[O\x1b[I\x1b[O\x1b[I")


def test_hovering_is_asked_of_the_host_and_stops_at_the_tree(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b[?1003h")
    app.wait_until(lambda: "mode 1003" in app.unrestored(), "the mode on the host")
    app.send("\x1b[<35;115;3M\x1b[<35;2;3M")
    recorder.expect(app, b'\x1b[MC"#')
    recorder.print("\x1b[?1003l")
    app.wait_until(lambda: "mode 1003" not in app.unrestored(), "the mode to end")
    assert modes.MOUSE_DRAGS in app.screen(lambda screen: set(screen.mode))
