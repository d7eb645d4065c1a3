"""A file dropped on the window comes as a paste of its path, and is meant for Claude."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.app.keyboard import Keyboard
from cltree.core.places import parse_place


class Drops(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        services.get(Keyboard).takes_paste = self._take

    def _take(self, text: str) -> bool:
        if (self.modes.top and self.modes.top.on_text) or not _names_files(text):
            return False
        text = " ".join(text.splitlines())
        if self.conversation.can_insert:
            self.modes.focus_pane()
            self.conversation.pane.paste(text)
        else:
            self.services.get(InsertController).text("The dropped file", lambda folder: text)
        return True


def _names_files(text: str) -> bool:
    """Terminals write the paths bare, quoted for a shell, or as URLs."""
    readings = [lines := text.strip().splitlines()]
    if not (lines and "".join(text.splitlines()).replace("\u202f", " ").isprintable()):
        return False  # That space is in the names of macOS's screenshots.
    with suppress(ValueError):
        readings.append(shlex.split(text) if len(text) < 100_000 else [""])
    return any(words and all(map(_exists, words)) for words in readings)


def _exists(word: str) -> bool:
    path = parse_place(word)[0] if word.startswith("file://") else word
    return os.path.isabs(path) and os.path.lexists(path)
