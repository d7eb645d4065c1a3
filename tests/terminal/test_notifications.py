from base64 import b64decode

import pytest

from cltree.terminal.host.notifications import named, notification


@pytest.mark.parametrize(
    ("sequence", "result"),
    [
        ("\x1b]9;Done\a", "\x1b]9;api: Done\a"),
        ("\x1b]9;3 tests fail\a", "\x1b]9;api: 3 tests fail\a"),
        ("\x1b]777;notify;Claude;Done\a", "\x1b]777;notify;api: Claude;Done\a"),
        ("\x1b]99;i=1:d=0:p=title;Claude\a", "\x1b]99;i=1:d=0:p=title;api: Claude\a"),
        ("\x1b]99;;Claude\x1b\\", "\x1b]99;;api: Claude\x1b\\"),
        ("\x1bPtmux;\x1b\x1b]9;Done\a\x1b\\", "\x1bPtmux;\x1b\x1b]9;api: Done\a\x1b\\"),
        ("\x1b]99;i=1:p=body;Done\a", None),
        ("\x1b]99;i=1:d=1:a=focus;\a", None),
        ("\x1b]9;4;3\a", None),
        ("\a", None),
    ],
)
def test_only_a_notifications_title_takes_the_name(sequence, result):
    assert named(sequence, "api") == (result or sequence)


def test_an_encoded_title_still_decodes():
    title = named("\x1b]99;e=1;RG9uZQ==\a", "api").split(";")[2][:-1]
    assert b64decode(title, validate=True).split() == [b"api:", b"Done"]


@pytest.mark.parametrize("environment", [{}, {"TERM": "foot"}, {"TERM": "xterm-kitty"}])
def test_a_name_stays_text(environment):
    sequence = notification("4;\a\x1b]52;c;x", "is done", environment)
    assert (sequence.count("\x1b"), sequence.count("\a")) == (1, 1)
    assert "4;" not in sequence
