"""Claude's view of the project in one run of the app, as the ledger and the disk show it now."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from cltree.claude.ledger.fingerprints import GONE, fingerprint, stamp_of
from cltree.core.database import Database
from cltree.workspace.checkout import Checkout

FOR_EVER = 1 << 62


class Spans:
    """Stretches of time in which a tool could have changed a file."""

    def __init__(self, runs: Iterable[tuple[str | None, int, int]] = ()) -> None:
        self._merged: dict[str | None, list[tuple[int, int]]] = {}
        for path, start, end in sorted(runs, key=lambda run: run[1]):
            spans = self._merged.setdefault(path, [])
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            elif start < end:
                spans.append((start, end))

    def cover(self, path: str, moment: int) -> bool:
        for spans in (self._merged.get(None, []), self._merged.get(path, [])):
            index = bisect_right(spans, (moment, FOR_EVER))
            if index and moment <= spans[index - 1][1]:
                return True
        return False


class ReadState(NamedTuple):
    """Paths are relative to the root, except ``folder``."""

    has_hooks: bool = False
    read: Mapping[str, int] = {}
    """When each file was last read."""
    stale: Mapping[str, int] = {}
    """Each with the stamp that it has now."""
    spans: Spans = Spans()
    folder: Path | None = None
    file: str | None = None
    refusal: str = ""
    run: str = ""


def relative(root: Path, key: bytes) -> str:
    """The path from the root, or the whole path if it is outside."""
    return os.fsdecode(key).removeprefix(os.path.join(root, ""))


def tool_spans(ledger: Database, root: Path, where: str, *values: str, open_until: int) -> Spans:
    rows = ledger.run(f"SELECT path, started, ended FROM tools WHERE {where}", *values)
    return Spans(
        (path and relative(root, path), started, ended or open_until)
        for path, started, ended in rows
    )


def bash_folder(checkout: Checkout, run: str) -> Path | None:
    """Where Claude's Bash tool is, if a hook has said."""
    with checkout.database() as ledger:
        return _latest(ledger, (run, run))[1]


class ReadStateReader:
    def __init__(self) -> None:
        self._digests: dict[bytes, tuple[int, str]] = {}

    def read(self, checkout: Checkout, runs: tuple[str, str], *, is_working: bool) -> ReadState:
        root = checkout.path
        with checkout.database() as ledger:
            conversation, folder, file, refusal, run = _latest(ledger, runs)
            if conversation is None:
                return ReadState()
            rows = ledger.run(
                "SELECT agent, path, stamp, digest, aware_digest, read_digest, read_at FROM reads"
                " WHERE conversation = ? AND read_digest IS NOT NULL ORDER BY read_at",
                conversation,
            ).fetchall()
            where = "conversation IN (SELECT id FROM conversations WHERE run IN (?, ?))"
            spans = tool_spans(ledger, root, where, *runs, open_until=FOR_EVER * is_working)
        read, stale, known, self._digests = {}, {}, self._digests, {}
        for agent, key, stamp, digest, aware_digest, read_digest, read_at in rows:
            read[path := relative(root, key)] = read_at
            if agent:  # A subagent's copies go with it.
                continue
            if (now := stamp_of(key)) != stamp:
                stamp, digest = known.get(key, (stamp, digest))
                if now != stamp:
                    digest = fingerprint(key).digest
                self._digests[key] = now, digest
            if digest != read_digest and not digest == aware_digest == GONE:
                stale[path] = now
        last_file = relative(root, file) if file else None
        return ReadState(True, read, stale, spans, folder, last_file, refusal or "", run)


def _latest(
    ledger: Database, runs: tuple[str, str]
) -> tuple[str | None, Path | None, bytes | None, str | None, str]:
    """A background conversation that the pane has come to show goes before the launch's own."""
    query = "SELECT id, folder, file, refusal, run FROM conversations WHERE run IN (?1, ?2)"
    row = ledger.run(f"{query} ORDER BY run = ?2 DESC, seen DESC", *runs).fetchone()
    conversation, folder, file, refusal, run = row or (None,) * 5
    return conversation, Path(os.fsdecode(folder)) if folder else None, file, refusal, run or ""
