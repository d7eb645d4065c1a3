import pytest

from cltree.terminal.emulator.replies import ForHost
from cltree.terminal.emulator.terminal import Terminal


def fed(text):
    terminal = Terminal(20, 5)
    terminal.feed(text.encode())
    return terminal


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[2;3H\x1b[6n\x1b[?6n", "\x1b[2;3R\x1b[?2;3R"),
        ("\x1b[2;4r\x1b[?6h\x1b[6n", "\x1b[1;1R"),
        ("\x1b[18t", "\x1b[8;5;20t"),
        ("\x1b[?2026$p\x1b[?7$p\x1b[?77$p", "\x1b[?2026;2$y\x1b[?7;1$y\x1b[?77;0$y"),
        ("\x1b[4h\x1b[4$p", "\x1b[4;1$y"),
        ("\x1b[1;31m\x1bP$qm\x1b\\", "\x1bP1$r0;1;31m\x1b\\"),
        ("\x1bP$qunknown\x1b\\", "\x1bP0$r\x1b\\"),
        ("\x1b]7501;?\a", "\x1b]7501;?\a"),
        ("\x1b[?u\x1b[?4m\x1b]11;?\a", ""),
        ("\x1b]2;secret\a\x1b[21t", ""),
    ],
)
def test_reply_without_a_host(query, reply):
    assert fed(query).take_replies() == reply.encode()


@pytest.mark.parametrize(
    "message",
    [
        "\a",
        "\x1b]0;제목\a",
        "\x1b]9;done\x1b\\",
        "\x1b]9;4;1;50\a",
        "\x1b]99;i=1;done\x1b\\",
        "\x1b]777;notify;a;b\a",
        "\x1b]52;c;aGk=\a",
        "\x1b]7501;state=working\a",
        "\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\",
        "\x1bPtmux;\x1b\x1b]9;done\x1b\x1b\\\x1b\\",
        "\x1bPtmux;\x1b\x1bPtmux;\x1b\x1b\x1b\x1b]9;done\a\x1b\x1b\\\x1b\\",
        "\x1bPtmux;\x1b\x1bPtmux;\x1b\x1b\x1b\x1b]9;done\x1b\x1b\x1b\x1b\\\x1b\x1b\\\x1b\\",
    ],
)
def test_message_is_for_the_host(message):
    terminal = fed(message)
    assert terminal.take_messages() == [ForHost(message)]
    assert not any(terminal.display())


@pytest.mark.parametrize(
    "request_",
    [
        "\x1b]52;c;?\a",
        "\x1b]52;c;\n?\a",
        "\x1bPtmux;\x1b\x1b]52;c;?\a\x1b\\",
        "\x1bPtmux;\x1b\x1bPtmux;\x1b\x1b\x1b\x1b]52;c;?\a\x1b\x1b\\\x1b\\",
        "\x1bPtmux;\x1b\x1bPtmux;\x1b\x1b]9;one layer short\a\x1b\x1b\\\x1b\\",
        "\x1bPtmux;\x1b\x1b[2J\x1b\\",
        "\x1b]11;#ff0000\a",
    ],
)
def test_request_is_refused(request_):
    assert fed(request_).take_messages() == []


@pytest.mark.parametrize(
    ("reports", "state"),
    [
        (["state=working", "state=blocked:kind=permission"], "blocked"),
        (["state=blocked", "state=done:id=subtask"], "blocked"),
        (["state=idle", "state=clear"], ""),
    ],
)
def test_program_state(reports, state):
    assert fed("".join(f"\x1b]7501;{each}\a" for each in reports)).reports.program_state == state
