"""What one agent of one conversation knows of the files."""

from __future__ import annotations

import os
import time

from cltree.claude.ledger import history
from cltree.claude.ledger.activity import note_activity
from cltree.claude.ledger.fingerprints import (
    GONE,
    LARGE,
    NO_STAMP,
    UNREADABLE,
    Fingerprint,
    digest_of,
    fingerprint,
    stamp_of,
    text_digest_of,
)
from cltree.claude.ledger.lines import END, followed, merged, missing, packed, unpacked
from cltree.core.database import Database
from cltree.core.state import log
from cltree.core.wording import printable

TYPE_CHECKING = False  # Importing typing would slow every hook.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from cltree.claude.ledger.lines import Ranges

UNREAD, STALE, FRESH = "unread", "stale", "fresh"
_HOOK_DELAY = 2 * 10**9
_ROW = "conversation = ? AND agent = ? AND path = ?"


def ledger_key(path: str | os.PathLike[str]) -> bytes:
    return os.fsencode(os.path.realpath(path))


class Reads:
    def __init__(self, ledger: Database, conversation: str, agent: str = "") -> None:
        self._ledger = ledger
        self._owner = (conversation, agent)

    def knowledge(self, path: str | os.PathLike[str]) -> str:
        key = ledger_key(path)
        (read_digest,) = self._columns("read_digest", key) or (None,)
        if read_digest is None:
            return UNREAD
        return FRESH if fingerprint(key).digest == read_digest else STALE

    def lines(self, path: str) -> Ranges | None:
        """Those that the agent has of its copy, or None for all."""
        return unpacked((self._columns("lines", ledger_key(path)) or (None,))[0])

    def unread_lines(self, path: str) -> Ranges:
        known = self.lines(path)
        return [] if known is None else missing(known, fingerprint(ledger_key(path)).data)

    def is_doubted(self, path: str) -> bool:
        return any(self._columns("doubted_since", ledger_key(path)) or ())

    def note_read(
        self,
        path: str | os.PathLike[str],
        data: bytes | None = None,
        *,
        shown: str | None = None,
        lines: Ranges | None = None,
        at: int | None = None,
        is_memory: bool = False,
        is_doubted: bool = False,
    ) -> None:
        """The agent has the file as it is now, or as the data or Claude Code's text shows it.

        `at` is for a read that is learnt of late.
        """
        key = ledger_key(path)
        if not is_doubted:
            self._withdraw_mention(key)
        seen = fingerprint(key)
        if seen.digest == UNREADABLE or seen.digest.startswith(LARGE):
            cause = (
                "not a regular file that can be read" if seen.digest == UNREADABLE else "too large"
            )
            log(printable(f"{os.fsdecode(key)} is not hashed: it is {cause}"))
        columns = "read_digest, lines, read_at, doubted_since, is_memory"
        had, had_lines, had_at, doubted, was_memory = self._columns(columns, key) or (None,) * 5
        at = at or time.time_ns()
        if shown is not None and _has_left(seen, shown, lines, at):
            if (had_at or 0) > at:
                return
            seen.data, data = seen.data or b"", shown.encode(errors="replace")
        if data is not None and seen.data is not None and data != seen.data:
            seen.digest, seen.data, seen.stamp = digest_of(data), data, NO_STAMP
        if had == seen.digest and lines is not None:  # Only lines of one version add up.
            lines = None if had_lines is None else [*lines, *(unpacked(had_lines) or ())]
        if lines is not None and not missing(lines := merged(lines), seen.data):
            lines = None
        if is_doubted and (had, had_lines) == (seen.digest, packed(lines)):
            return
        conversation, agent = self._owner
        note_activity(self._ledger, conversation)
        if not agent:
            history.keep_earlier(self._ledger, conversation, key, at)
        values = (seen.stamp, *[seen.digest] * 3, text_digest_of(seen.data), seen.modified_at)
        self._ledger.run(
            f"INSERT OR REPLACE INTO reads VALUES ({'?, ' * 12}?)",
            *(*self._owner, key, *values, max(at, had_at or 0), packed(lines)),
            (doubted or at) if is_doubted else None,
            is_memory or bool(was_memory and had == seen.digest),
        )

    def note_response(
        self, path: str, response: Mapping[str, object], *, at: int | None = None
    ) -> None:
        """What Read answers. A mention attaches the same."""
        file = response.get("file")
        file = file if isinstance(file, dict) else {}
        text, lines = file.get("content"), None
        match file.get("startLine", 1), file.get("numLines"), file.get("totalLines"):
            case int(first), int(count), int(total) if first > 1 or count < total:
                last = first + count - 1
                lines = [(max(first, 1), END if count and last >= total else last)]
        self.note_read(path, shown=text if isinstance(text, str) else None, lines=lines, at=at)

    def note_edit(
        self, path: str, *, original: str | None, edits: Sequence[tuple[str, str]] = ()
    ) -> None:
        """An edit keeps a true copy true, but makes no other copy so."""
        key = ledger_key(path)
        self._withdraw_mention(key)
        row = self._columns("digest, aware_digest, read_digest, read_text_digest", key)
        digest, aware_digest, read_digest, read_text_digest = row or (None, None, None, None)
        was_fresh = read_digest is not None and digest == read_digest
        if read_text_digest and original is not None:
            # The file may have changed while a permission dialog was open.
            was_fresh = was_fresh and text_digest_of(original) == read_text_digest
        now, known = fingerprint(key), self.lines(path) if was_fresh else []
        if was_fresh or (read_digest is None and digest == aware_digest):
            lines = None if known is None else _after_edits(known, original, now.data, edits)
            if was_fresh or lines:
                self.note_read(path, lines=lines)
                return
        if row is None:
            self._follow_unread(key, now)
        else:
            is_unaware = digest != aware_digest or digest == read_digest
            _update(self._ledger, (*self._owner, key), now, is_aware=not is_unaware)

    def note_mention(self, path: str, lines: Ranges | None, *, is_doubted: bool) -> None:
        """Claude Code attaches nothing if it last had the file, even by cat, under this mtime."""
        key = ledger_key(path)
        read_mtime, read_digest = self._columns("read_mtime, read_digest", key) or (None, None)
        now = fingerprint(key)
        has_old_mtime = read_mtime is not None and now.modified_at // 10**6 == read_mtime // 10**6
        if not has_old_mtime or now.digest == read_digest:
            self.note_read(path, lines=lines, is_doubted=is_doubted)

    def forget(self, *, of_subagents: bool) -> None:
        statement = "DELETE FROM reads WHERE conversation = ? AND (agent = ? OR ?)"
        self._ledger.run(statement, *self._owner, of_subagents)
        for table in () if self._owner[1] else ("earlier_reads", "prompts"):
            self._ledger.run(f"DELETE FROM {table} WHERE conversation = ?", self._owner[0])

    def outside_changes(self) -> list[tuple[str, bool]]:
        """The files with changes that the agent is unaware of, each with whether it is gone."""
        rows = self._ledger.run(
            "SELECT path, digest FROM reads"
            " WHERE conversation = ? AND agent = ? AND digest != aware_digest",
            *self._owner,
        )
        return [(os.fsdecode(path), digest == GONE) for path, digest in rows]

    def note_told(self, path: str) -> None:
        statement = f"UPDATE reads SET aware_digest = digest WHERE {_ROW}"
        self._ledger.run(statement, *self._owner, os.fsencode(path))

    def _withdraw_mention(self, key: bytes) -> None:
        if not self._owner[1]:
            history.withdraw_mentions(self._ledger, self._owner[0], key=key)

    def _follow_unread(self, key: bytes, now: Fingerprint) -> None:
        self._ledger.run(
            "INSERT OR IGNORE INTO reads (conversation, agent, path, stamp, digest, aware_digest)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(*self._owner, key, now.stamp, now.digest, now.digest),
        )

    def _columns(self, names: str, key: bytes) -> tuple[Any, ...] | None:
        cursor = self._ledger.run(f"SELECT {names} FROM reads WHERE {_ROW}", *self._owner, key)
        row: tuple[Any, ...] | None = cursor.fetchone()
        return row


def _has_left(seen: Fingerprint, shown: str, lines: Ranges | None, at: int) -> bool:
    """Whether the file changed between a tool and its hook, as a formatter would change it.

    An older file that differs was only decoded differently, and must not stay stale for ever.
    """
    if seen.digest == GONE:
        return True
    if seen.data is None or at - seen.changed_at > _HOOK_DELAY:
        return False
    data = seen.data
    for first, last in lines or ():
        data = b"\n".join(data.split(b"\n")[first - 1 : last]).rstrip(b"\r\n")
        shown = shown.rstrip("\r\n")
    return bool(text_digest_of(seen.data)) and text_digest_of(data) != text_digest_of(shown)


def _after_edits(
    known: Ranges, original: str | None, data: bytes | None, edits: Sequence[tuple[str, str]]
) -> Ranges:
    if data is None:
        return []
    from cltree.core.text import decode_unicode

    text = decode_unicode(data, "replace").replace("\r\n", "\n")
    if original is None:
        original = text
        for old, new in reversed(edits):
            if not new or original.count(new) != 1:
                return []
            original = original.replace(new, old)
    lines, written = text.split("\n"), {line for _, new in edits for line in new.splitlines()}
    before = original.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    return followed(known, before, lines, lambda at: lines[at] in written)


def look_for_changes(
    ledger: Database, conversation: str, is_own: Callable[[str, str], bool | None], path: str | None
) -> None:
    """Compare the disk with the ledger. A change with no author yet is left for later."""
    query = "SELECT agent, path, stamp, digest = aware_digest FROM reads WHERE conversation = ?"
    if path is None:
        rows = ledger.run(query, conversation).fetchall()
    else:
        rows = ledger.run(f"{query} AND path = ?", conversation, ledger_key(path)).fetchall()
    for agent, key, stamp, was_aware in rows:
        if stamp_of(key) != stamp and (own := is_own(agent, os.fsdecode(key))) is not None:
            _update(
                ledger, (conversation, agent, key), fingerprint(key), is_aware=own and was_aware
            )


def _update(
    ledger: Database, row: tuple[str, str, bytes], now: Fingerprint, *, is_aware: bool
) -> None:
    ledger.run(
        "UPDATE reads SET stamp = ?, digest = ?, aware_digest = coalesce(?, aware_digest)"
        f" WHERE {_ROW}",
        *(now.stamp, now.digest, now.digest if is_aware else None, *row),
    )
