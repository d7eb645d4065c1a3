"""What one agent of one conversation knows of the files."""

import os
import time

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
from cltree.core.database import Database
from cltree.core.state import log
from cltree.core.wording import printable

TYPE_CHECKING = False  # Importing typing would slow every hook.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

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

    def note_read(
        self, path: str | os.PathLike[str], data: bytes | None = None, *, shown: str | None = None
    ) -> None:
        """The agent has the file as it is now, or as the data or Claude Code's text shows it."""
        key = ledger_key(path)
        seen = fingerprint(key)
        if seen.digest == UNREADABLE or seen.digest.startswith(LARGE):
            cause = (
                "not a regular file that can be read" if seen.digest == UNREADABLE else "too large"
            )
            log(printable(f"{os.fsdecode(key)} is not hashed: it is {cause}"))
        if shown is not None and _has_just_left(seen, shown):
            data = shown.encode(errors="replace")
        if data is not None and seen.data is not None and data != seen.data:
            seen.digest, seen.data, seen.stamp = digest_of(data), data, NO_STAMP
        values = (seen.stamp, *[seen.digest] * 3, text_digest_of(seen.data), seen.modified_at)
        note_activity(self._ledger, self._owner[0])
        self._ledger.run(
            "INSERT OR REPLACE INTO reads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            *(*self._owner, key, *values, time.time_ns()),
        )

    def note_edit(self, path: str, *, was_fresh: bool | None, original: str | None) -> None:
        """An edit keeps a true copy true, but makes no other copy so."""
        key = ledger_key(path)
        row = self._columns("digest, aware_digest, read_digest, read_text_digest", key)
        digest, aware_digest, read_digest, read_text_digest = row or (None, None, None, None)
        if read_text_digest and original is not None:
            # The file may have changed while a permission dialog was open.
            was_fresh = was_fresh is not False and text_digest_of(original) == read_text_digest
        elif was_fresh is None:
            was_fresh = read_digest is not None and digest == read_digest
        if was_fresh:
            self.note_read(path)
            return
        now = fingerprint(key)
        if row is None:
            self._follow_unread(key, now)
        else:
            is_unaware = digest != aware_digest or digest == read_digest
            _update(self._ledger, (*self._owner, key), now, is_aware=not is_unaware)

    def note_mention(self, path: str, shell_ended_in: "Callable[[int, int], bool]") -> None:
        """Claude Code attaches nothing if it last had the file, even by cat, under this mtime."""
        key = ledger_key(path)
        (read_mtime,) = self._columns("read_mtime", key) or (None,)
        now = fingerprint(key)
        has_old_mtime = read_mtime is not None and now.modified_at // 10**6 == read_mtime // 10**6
        if has_old_mtime or shell_ended_in(now.modified_at, now.changed_at):
            self._follow_unread(key, now)
        else:
            self.note_read(path)

    def forget(self) -> None:
        """A subagent forgets its own, and the main agent those of the whole conversation."""
        self._ledger.run(
            "DELETE FROM reads WHERE conversation = ? AND ? IN ('', agent)", *self._owner
        )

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

    def _follow_unread(self, key: bytes, now: Fingerprint) -> None:
        self._ledger.run(
            "INSERT OR IGNORE INTO reads (conversation, agent, path, stamp, digest, aware_digest)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(*self._owner, key, now.stamp, now.digest, now.digest),
        )

    def _columns(self, names: str, key: bytes) -> "tuple[Any, ...] | None":
        cursor = self._ledger.run(f"SELECT {names} FROM reads WHERE {_ROW}", *self._owner, key)
        row: tuple[Any, ...] | None = cursor.fetchone()
        return row


def _has_just_left(seen: Fingerprint, shown: str) -> bool:
    """Whether the file changed between a tool and its hook, as a formatter would change it.

    An older file that differs was only decoded differently, and must not stay stale for ever.
    """
    if time.time_ns() - seen.changed_at > _HOOK_DELAY:
        return False
    return text_digest_of(seen.data) not in (None, text_digest_of(shown))


def look_for_changes(
    ledger: Database, conversation: str, *, own_since: int | None, path: str | None = None
) -> None:
    """Compare the disk with the ledger. What changed since ``own_since`` is Claude's own doing."""
    query = "SELECT agent, path, stamp FROM reads WHERE conversation = ?"
    if path is None:
        rows = ledger.run(query, conversation).fetchall()
    else:
        rows = ledger.run(f"{query} AND path = ?", conversation, ledger_key(path)).fetchall()
    for agent, key, stamp in rows:
        if stamp_of(key) != stamp:
            now, row = fingerprint(key), (conversation, agent, key)
            is_own = own_since is not None and (now.digest == GONE or now.changed_at >= own_since)
            had_none = f"SELECT digest = aware_digest FROM reads WHERE {_ROW}"
            _update(ledger, row, now, is_aware=is_own and ledger.run(had_none, *row).fetchone()[0])


def _update(
    ledger: Database, row: tuple[str, str, bytes], now: Fingerprint, *, is_aware: bool
) -> None:
    ledger.run(
        "UPDATE reads SET stamp = ?, digest = ?, aware_digest = coalesce(?, aware_digest)"
        f" WHERE {_ROW}",
        *(now.stamp, now.digest, now.digest if is_aware else None, *row),
    )
