"""What only cltree can say of a hunk: its turn and prompt, and why to look twice."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cltree.claude.guard.policy import Policy
from cltree.claude.ledger.fingerprints import digest_of
from cltree.claude.ledger.lines import unpacked
from cltree.core.diff import Difference, FileDiff, split_lines
from cltree.core.errors import CltreeError
from cltree.review.committed_lines import committed_lines
from cltree.review.contents import Contents
from cltree.review.remarks import REJECTION, Remark, find_remarks
from cltree.turns.blame import Lines, Write, writes_of
from cltree.turns.model import CLAUDE, GIT, UNSURE
from cltree.turns.records import open_records
from cltree.turns.steps import FOR_EVER
from cltree.workspace.checkout import Checkout

FLAGS = ("rejected", "overwrote", "stale", "unread", "protected", "unsure")
"""The gravest first."""
_SIGNS_ELSEWHERE = 3
"""So many rejected lines count in another file too."""


class Source(NamedTuple):
    """Of a line, or of a line's removal. With no write, it came from outside."""

    write: Write | None = None
    flags: frozenset[str] = frozenset()
    is_first: bool = False
    """The line was there before any turn."""


def in_order(flags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(flags), key=FLAGS.index))


def signs_of(lines: Iterable[bytes]) -> list[int]:
    """Checksums by which to know lines again, wherever they are. Braces tell nothing."""
    texts = {b"".join(line.split()) for line in lines} - {b""}
    return sorted(map(zlib.crc32, {text for text in texts if len(text) > 3} or texts))


class Provenance:
    """For some files at once, as their pasts are then read together."""

    def __init__(self, checkout: Checkout, contents: Contents, paths: Sequence[str]) -> None:
        self._contents = contents
        with open_records(checkout) as records:
            self._writes = {path: writes_of(records, path) for path in paths}
            numbers = {write.turn for each in self._writes.values() for write in each}
            self._turns = {number: records.turn(number) for number in numbers}
            query = "SELECT conversation, min(started) FROM turns GROUP BY 1"
            self._began = dict(records.database.run(query).fetchall())
            undone = {turn.details.get("undoes") for turn in records.turns("conversation = ''")}
            rejections = find_remarks(records, REJECTION)
        self._rejections = [each for each in rejections if each.details["turn"] not in undone]
        self._protected = set(Policy(checkout.root).protected_among(paths))
        writes = [(path, write) for path, each in self._writes.items() for write in each]
        contents.fetch(blob for _, write in writes for blob in write[:2])
        places = {(self._head(write), path) for path, write in writes if write.old}
        self._committed = committed_lines(checkout.root, [p for p in places if p[0]])

    def of(
        self, path: str, diff: FileDiff[bytes] | None, until: int = 0
    ) -> Sequence[tuple[Write | None, tuple[str, ...]]]:
        """For each hunk, or else for the whole file. `until` is the last turn that counts."""
        writes = [each for each in self._writes[path] if each.turn <= (until or each.turn)]
        own = [write for write in writes if write.author != GIT and write.conversation]
        always = {"protected"} if path in self._protected else set()
        if not (diff and diff.differences):
            is_unsure = bool(own) and own[-1].author == UNSURE
            return [
                (own[-1] if own else None, in_order(always | {"unsure"} if is_unsure else always))
            ]
        lines = Lines(Source())
        with suppress(CltreeError):  # A version is lost, and only what it would tell with it.
            self._walk(path, writes, lines)
        lines.become(b"".join(diff.new))
        found = []
        for hunk in diff.hunks():
            sources = [
                source for each in hunk.differences for source in _sources(lines, diff, each)
            ]
            flags = always.union(*(source.flags for source in sources))
            known = [s.write for s in sources if s.write and s.write.author != GIT]
            last = max(known, key=lambda write: write.turn, default=None)
            if last and self._is_rejected(path, diff, hunk.differences, last):
                flags.add("rejected")
            found.append((last, in_order(flags)))
        return found

    def _walk(self, path: str, writes: Sequence[Write], lines: Lines[Source]) -> None:
        copies: dict[str, bytes] = {}
        """By their digests, the versions since anyone else last wrote to the file."""
        for index, write in enumerate(writes):
            old, new = self._contents.of(write.old), self._contents.of(write.new)
            if not index or write.old != writes[index - 1].new:
                lines.become(old, Source(is_first=not index))
                copies.clear()
            copies[digest_of(old)] = old
            if not write.conversation:
                lines.go_back(new)
            elif write.author == GIT:
                lines.become(new, Source(write))
            else:
                digest, _, ranges = (write.knew or "").partition(" ")
                seen = lines_known(copies[digest], ranges) if digest in copies else set()
                is_stale = bool(digest) and digest not in copies
                lines.change(new, partial(self._judge, path, write, lines, seen, is_stale))
            if write.author != CLAUDE or not write.conversation:
                copies.clear()

    def _judge(
        self,
        path: str,
        write: Write,
        lines: Lines[Source],
        seen: set[bytes],
        is_stale: bool,
        old: range,
    ) -> Source:
        flags = {"unsure"} if write.author == UNSURE else {"stale"} if is_stale else set()
        committed = self._committed.get((self._head(write), path))
        for text, source in ((lines.lines[at], lines.labels[at]) for at in old):
            writer = source.write
            is_own = writer and writer.conversation == write.conversation and writer.author != GIT
            if is_own or not text.strip():
                continue
            if not (text in seen or is_stale or write.knew is None or write.author == UNSURE):
                flags.add("unread")
            if writer:
                is_recent = self._turns[writer.turn].started > self._began[write.conversation]
                is_theirs = writer.author != GIT and is_recent
            elif committed is None:
                is_theirs = not source.is_first
            else:
                is_theirs = text.rstrip(b"\r\n") not in committed
            flags |= {"overwrote"} if is_theirs else set()
        return Source(write, frozenset(flags))

    def _head(self, write: Write) -> str:
        return str(self._turns[write.turn].details.get("head", ""))

    def _is_rejected(
        self, path: str, diff: FileDiff[bytes], found: Sequence[Difference], write: Write
    ) -> bool:
        ended = self._turns[write.turn].ended or FOR_EVER
        earlier = [each for each in self._rejections if (each.closed or 0) < ended]
        if not earlier:
            return False
        added = set(signs_of(diff.new[at] for each in found for at in each.new))
        removed = set(signs_of(diff.old[at] for each in found for at in each.old))
        return any(_brings_back(rejection, path, added, removed) for rejection in earlier)


def _brings_back(rejection: Remark, path: str, added: set[int], removed: set[int]) -> bool:
    signs = rejection.details["added"] or rejection.details["removed"]
    shared = len((added if rejection.details["added"] else removed).intersection(signs))
    is_near = path == rejection.path or shared >= _SIGNS_ELSEWHERE
    return bool(shared) and is_near and shared * 2 >= len(signs)


def _sources(lines: Lines[Source], diff: FileDiff[bytes], difference: Difference) -> list[Source]:
    if written := [lines.labels[at] for at in difference.new if lines.labels[at].write]:
        return written
    return [lines.removers.get(diff.old[at], Source()) for at in difference.old]


def lines_known(data: bytes, ranges: str) -> set[bytes]:
    lines = split_lines(data)
    known = None if ranges == "all" else unpacked(ranges)
    return set(lines) if known is None else {e for a, b in known for e in lines[a - 1 : b]}
