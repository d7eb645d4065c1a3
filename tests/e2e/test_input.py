"""What the user types, pastes and clicks, as the child receives it."""

import shlex

from tests.e2e.app import CTRL_C, CTRL_Q, ENTER, F1, F2, IN_PANE, pasted
from tests.e2e.recorder import MOUSE, READY

KEYS = {
    "Tab": "\t",
    "Shift+Tab": "\x1b[Z",
    "Esc": "\x1b",
    "Shift+Enter, kitty": "\x1b[13;2u",
    "Shift+Enter, xterm": "\x1b[27;2;13~",
    "Alt+Enter": "\x1b\r",
    "Alt+B": "\x1bb",
    "Alt+Shift+O": "\x1bO",
    "Alt+[": "\x1b[",
    "Alt+Backspace": "\x1b\x7f",
    "Alt+Left": "\x1b[1;3D",
    "Esc Esc": "\x1b\x1b",
    "F5": "\x1b[15~",
    "Korean": "안녕하세요",
    "the tree's keys": "?/jk.rxc@",
}


def test_keys_arrive_byte_for_byte(start_recording, recorder):
    app = start_recording()
    sent = b""
    for key in KEYS.values():
        app.send(key)
        sent += key.encode()
        recorder.expect(app, sent)
    assert IN_PANE in app.status()


def test_every_control_byte_arrives_but_cltrees_own(start_recording, recorder):
    app = start_recording()
    keys = bytes(byte for byte in range(0x20) if byte not in b"\x11\x1c")
    for count, byte in enumerate(keys, 1):
        app.send(bytes([byte]))
        recorder.expect(app, keys[:count])


def test_a_200_kb_paste_arrives_whole_in_a_child_that_echoes(start_recording, recorder):
    app = start_recording("--", "--echo")
    line = f"한글 \x1b[31mred\x1b[0m\t{CTRL_Q}{F2} and plain words\r\n"
    paste = pasted(line * (200 * 1024 // len(line.encode()) + 1) + "the last line")
    app.send(paste)
    recorder.expect(app, paste)
    app.wait_for_pane("the last line")
    app.focus_tree()


def test_ctrl_c_interrupts_the_child_and_not_cltree(start):
    script = "trap 'echo interrupted' INT; echo waiting; while :; do read line; done"
    app = start("--command", f"sh -c {shlex.quote(script)}")
    app.wait_for_pane("waiting")
    app.wait_for_status(IN_PANE)
    app.send(CTRL_C)
    app.wait_for_pane("interrupted")
    app.focus_tree()


def test_the_mouse_reaches_a_child_that_asks_for_it(start_recording, recorder):
    app = start_recording()
    app.click(1, 1)
    app.send("a")
    recorder.expect(app, b"a")
    recorder.print(f"{MOUSE}mouse on")
    app.wait_for_pane("mouse on")
    app.click(4, 2)
    app.wheel(9, 5, up=True)
    recorder.expect(app, b"a\x1b[<0;5;3M\x1b[<0;5;3m\x1b[<64;10;6M")


def test_the_wheel_scrolls_history_and_the_child_gets_nothing(start_recording, recorder):
    app = start_recording()
    recorder.print("".join(f"line {number}\r\n" for number in range(60)))
    app.wait_for_pane("line 59")
    assert READY not in app.pane()
    app.wheel(5, 5, up=True, times=60)
    app.wait_for_pane(READY)
    app.wheel(5, 5, up=False, times=60)
    app.wait_for_pane("line 59")
    app.send("a")
    recorder.expect(app, b"a")


def test_keys_in_the_tree_and_in_help_stay_out_of_the_child(start_recording, recorder):
    app = start_recording()
    app.focus_tree()
    app.send("jkr" + F1)
    app.wait_for("switch between pane and tree")
    app.send("j" + F1)
    app.wait_for_pane(READY)
    app.send(F2)
    app.wait_for_status(IN_PANE)
    app.send("a")
    recorder.expect(app, b"a")
    assert len(recorder.sizes()) == 1


def test_a_rebound_key_is_taken_and_the_old_one_is_freed(start, recorder, settings_file):
    settings_file.write_text('[keys]\nfocus = "f5"\n')
    app = start("--command", recorder.command)
    app.wait_for_pane(READY)
    app.wait_for_status("F5 tree")
    app.send(F2 + ENTER)
    recorder.expect(app, (F2 + ENTER).encode())
    app.send(KEYS["F5"])
    app.wait_for_status("F5 pane")
