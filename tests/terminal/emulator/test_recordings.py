import json
import unicodedata

import pytest

from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.emulator.widths import Widths


def clean(lines):
    return [unicodedata.normalize("NFC", line).rstrip() for line in lines]


def load(path):
    return path.read_bytes(), json.loads(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("name", ["classic", "fullscreen", "fullscreen-iterm"])
def test_claude_recording_has_the_right_text_at_every_checkpoint(shared, name):
    data, expected = load(shared / "screens/claude" / f"{name}.bytes")
    terminal, fed = Terminal(expected["columns"], expected["rows"]), 0
    terminal.screen.widths = Widths(emoji_selector=1)  # As in the terminal that drew them.
    end = {"name": "end", "offset": len(data), "lines": expected["lines"]}
    for checkpoint in [*expected.get("checkpoints", []), end]:
        terminal.feed(data[fed : checkpoint["offset"]])
        fed = checkpoint["offset"]
        assert clean(terminal.display()) == clean(checkpoint["lines"]), checkpoint["name"]


def test_alacritty_recordings_match_wherever_alacritty_follows_xterm(shared):
    recordings = sorted((shared / "screens/alacritty").glob("*.bytes"))
    different = {}
    for path in recordings:
        data, expected = load(path)
        terminal = Terminal(expected["columns"], expected["rows"])
        terminal.feed(data)
        if clean(terminal.display()) != clean(expected["lines"]):
            different[path.stem] = terminal.display()
    assert len(recordings) == 43
    wrapping = {"erase_in_line", "saved_cursor_alt"}
    assert set(different) == {"decaln_reset", "selective_erasure", *wrapping}
    # Unlike xterm, Alacritty keeps a pending wrap through an erasure and a change of screen.
    assert " " * 138 + "b" in different["erase_in_line"]
    assert " " * 138 + "│" in different["saved_cursor_alt"]
    # Alacritty does not home the cursor on DECALN, and has no selective erase.
    assert different["decaln_reset"][1].startswith("[")
    assert different["selective_erasure"] == [" B", " B", ""]
