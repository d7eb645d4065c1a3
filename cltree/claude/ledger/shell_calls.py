"""What a shell command teaches its agent: lines that it shows or writes, and files it creates."""

from __future__ import annotations

import json
import os
import re
import time
from zlib import crc32

from cltree.claude.ledger.fingerprints import fingerprint
from cltree.claude.ledger.lines import followed
from cltree.claude.ledger.reads import FRESH, Reads, ledger_key
from cltree.core.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from cltree.claude.shell.model import Effects

_PREVIEW_CHARACTERS = 2000
_MOST_FILES, _MOST_BYTES = 200, 2 << 20
_WORD = rb"[\w\x80-\xff]+"


class ShellCall:
    def __init__(
        self, ledger: Database, conversation: str, agent: str, call: str, command: str
    ) -> None:
        self._ledger, self._key, self._command = ledger, (conversation, call), command
        self._reads = Reads(ledger, conversation, agent)

    def start(self, folder: str, effects: Effects) -> None:
        """Note the files that it names: which are absent, and checksums of those that are known."""
        files: dict[str, object] = {}
        room = _MOST_BYTES
        for path, _ in effects.writes[:_MOST_FILES]:
            if not os.path.lexists(path):
                files[path] = None
            elif self._reads.knowledge(path) == FRESH:
                data = fingerprint(ledger_key(path)).data
                if data is not None and (room := room - len(data)) > 0:
                    words = set(map(crc32, re.findall(_WORD, data)))
                    files[path] = [*map(crc32, data.split(b"\n"))], [*words]
        row = *self._key, time.time_ns(), os.fsencode(folder), json.dumps(files)
        self._ledger.run("REPLACE INTO shell_calls VALUES (?, ?, ?, ?, ?)", *row)

    def end(self, folder: str, output: str, *, succeeded: bool) -> None:
        """`folder` serves if the start was not seen."""
        from cltree.claude.shell.reads import reads_of

        place = "FROM shell_calls WHERE conversation = ? AND id = ?"
        row = self._ledger.run(f"SELECT started, folder, files {place}", *self._key).fetchone()
        self._ledger.run(f"DELETE {place}", *self._key)
        started, folder, files = row or (0, folder, "{}")
        for path, before in json.loads(files).items():
            if before:
                self._follow_edit(path, *before)
            elif _was_born_since(path, started):
                self._reads.note_read(path)
        for shown in reads_of(self._command, os.fsdecode(folder), output, succeeded=succeeded):
            self._reads.note_read(shown.path, lines=shown.lines)

    def _follow_edit(self, path: str, old: list[int], old_words: list[int]) -> None:
        """As for Edit, unless words came in that are neither the file's nor the command's."""
        data = fingerprint(ledger_key(path)).data
        if data is None or self._reads.knowledge(path) == FRESH:
            return
        command, had = self._command.encode(errors="replace"), set(old_words)
        given = set(re.findall(_WORD, command))
        parts = [word for word in given if len(word) > 2]
        for word in set(re.findall(_WORD, data)) - given:
            if not (crc32(word) in had or word in command or any(each in word for each in parts)):
                return
        new = data.split(b"\n")
        known = self._reads.lines(path)
        lines = followed(known, old, [*map(crc32, new)], lambda at: False)
        self._reads.note_read(path, lines=lines)


def output_shown(response: Mapping[str, Any], error: str) -> str:
    """What the model gets. Of a long output, that is the whole lines of a preview."""
    if error:
        return re.sub(r"\AExit code \d+\n?", "", error)
    output = response.get("stdout")
    if not isinstance(output, str):
        return ""
    if response.get("persistedOutputPath"):
        return output[:_PREVIEW_CHARACTERS].rpartition("\n")[0]
    return output


def _was_born_since(path: str, started: int) -> bool:
    """A file that was only moved or linked here has older contents, which nobody has read."""
    from cltree.core.file_times import birth_ns

    if not os.path.isfile(path):
        return False
    status = os.stat(path)
    return (birth_ns(path, status) or status.st_mtime_ns) >= started - 10**7
