"""What a step destroyed of the user's: uncommitted lines, and files that were never saved."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from cltree.claude.ledger.fingerprints import digest_of
from cltree.claude.shell.model import FIRST
from cltree.core.diff import differences, is_binary, split_lines
from cltree.core.errors import CltreeError
from cltree.core.secrets import looks_secret
from cltree.review.committed_lines import committed_blobs, committed_lines
from cltree.review.contents import Contents
from cltree.review.flags import lines_known
from cltree.turns.authorship import SHORT_NS
from cltree.turns.blame import Write, writes_of
from cltree.turns.disk import Disk
from cltree.turns.model import (
    ABSENT,
    GENERATED,
    GIT,
    STASH,
    UNSURE,
    Change,
    net_changes,
    without_layout,
)
from cltree.turns.records import Records, unpack
from cltree.turns.stashes import stashes
from cltree.turns.steps import LOST, Step, find_steps
from cltree.workspace.committed import committed_content

DISCARDING = frozenset({"checkout", "restore", "reset", "clean", "stash", "switch", "rm"})
_CLEANING = re.compile(r"\b\w*clean\b")
_APPENDING = re.compile(r">>|\btee +(-a|--append)\b")
_CACHE = re.compile(r"(^|/)(__pycache__|node_modules|\.?venv|\.[\w-]*cache)/|\.(pyc|o|class)$")
_MARKER = re.compile(rb"^(?:(?:<{7}|>{7}|\|{7}) .*|={7}\r?)$", re.MULTILINE)
_MOST_STASHES, _MOST_ASKED_SINGLY = 10, 100


class Loss(NamedTuple):
    change: Change
    lines: Sequence[int] = ()
    """Their places in the old version. None for what has no lines."""
    deleted: Sequence[int] = ()
    """The places in the new version of lines that the user had deleted."""

    @classmethod
    def of_deletion(cls, change: Change) -> Loss:
        """The user had deleted the whole file."""
        return cls(change, deleted=[0])


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))


def gist(line: bytes) -> bytes:
    """Lines that differ only in their spacing are the same line."""
    return b"".join(line.split())


def missing(old: bytes, new: bytes) -> set[bytes]:
    """The gists of the lines that `new` has fewer of."""
    before, after = (Counter(map(gist, split_lines(data))) for data in (old, new))
    return set(before - after) - {b""}


def _conflict_markers(data: bytes) -> set[bytes]:
    """Their gists. Git wrote them. Alone, a row of equals signs underlines a heading."""
    found = set(map(gist, _MARKER.findall(data)))
    return found if any(each.startswith(b"<") for each in found) else set()


class Losses:
    """Of one step, and of the calls that overlapped it."""

    def __init__(self, records: Records, contents: Contents, step: Step) -> None:
        self._records, self._contents, self._step = records, contents, step
        self._root, self._asked = records.checkout.root, 0
        self._calls = [s for s in find_steps(records, "turn = ?", step.turn) if s.lead == step.id]
        self._discards = any(DISCARDING.intersection(call.effects.git) for call in self._calls)
        self._is_quoted = all(call.tool in ("Edit", "MultiEdit") for call in self._calls)
        self._removals = cache(self._find_removals)
        self.command = " & ".join(f"{c.tool} " * c.is_edit + c.summary for c in self._calls)

    def among(self, changes: Sequence[Change]) -> Iterator[Loss]:
        yield from map(Loss.of_deletion, self._undeleted_files(changes))
        changes = [change for change in changes if self._is_suspect(change)]
        self._contents.fetch(version.blob for each in changes for version in (each.old, each.new))
        places = [(commit, each.path) for each in changes for commit in self._commits]
        committed = committed_lines(self._root, places)
        for change in changes:
            kept = [lines for c in self._commits if (lines := committed.get((c, change.path)))]
            with suppress(CltreeError):  # The store has lost it, and the turn says so.
                if self._may_be_a_save(change) and not self._is_wiped(change, kept):
                    continue
                lost = self._lost(change, kept) if change.old.blob else self._unsaved(change)
                deleted = self._undeleted(change, kept)
                if (lost is not None or deleted) and not self._was_carried_off(change):
                    yield Loss(change, lost or (), deleted)

    def _is_suspect(self, change: Change) -> bool:
        """An Edit quotes what it replaces, so it destroys nothing unseen."""
        old, is_named = change.old, self._names(change.path)
        if self._is_quoted or old == ABSENT or change.is_plain_folder or change.path == STASH:
            return False
        if old.why_unsaved == GENERATED or is_cache(change.path):
            return False
        is_removed = change.new == ABSENT and any(c.effects.may_remove for c in self._calls)
        is_cut = change.new == ABSENT or (change.author != UNSURE and change.new.size < old.size)
        if is_named or (looks_secret(change.path) and is_cut):
            return True
        if old.why_unsaved and change.new != ABSENT:  # A program's own data, say.
            return False
        if _CLEANING.search(self.command) and not self._discards:
            return False
        return change.author != UNSURE or is_removed or change.new != ABSENT

    def _may_be_a_save(self, change: Change) -> bool:
        """The user's own, during a long command that was not writing the file then."""
        if change.author != UNSURE or change.new == ABSENT:
            return False
        whole = os.path.join(self._root, change.path)
        return not any(
            call.effects.names(whole)
            and (
                call.duration < SHORT_NS
                or call.state == LOST
                or call.effects.times_of(whole) != {FIRST}
            )
            for call in self._calls
        )

    def _is_wiped(self, change: Change, kept: list[set[bytes]]) -> bool:
        """Emptied, or put back as it was committed. Few saves do that."""
        lines = set(self._contents.of(change.new).splitlines())
        return bool(change.new.blob) and (not lines or lines in kept)

    def _undeleted_files(self, changes: Sequence[Change]) -> Iterator[Change]:
        """Every commit and stash has them, so nothing keeps their deletion."""
        if not self._discards:
            return
        back = [e for e in changes if e.old == ABSENT and e.new.blob and self._names(e.path)]
        commits = [commit for commit in self._commits if not commit.endswith("^3")] if back else []
        found = committed_blobs(self._root, [(c, each.path) for each in back for c in commits])
        for change in back:
            if all((commit, change.path) in found for commit in commits):
                writes = writes_of(self._records, change.path)
                earlier = [*takewhile(lambda write: write.step != self._step.id, writes)][-1:]
                if not any(write.conversation and not write.new for write in earlier):
                    yield change

    def _names(self, path: str) -> bool:
        return any(call.effects.names(os.path.join(self._root, path)) for call in self._calls)

    def _lost(self, change: Change, kept: list[set[bytes]]) -> list[int] | None:
        old, new = self._contents.of(change.old), self._contents.of(change.new)
        is_discarded = self._discards or change.new == ABSENT
        if is_binary(old):
            is_lost = is_discarded and self._names(change.path) and not self._is_claudes(change)
            return [] if is_lost and old not in (new, self._in_head(change.path)) else None
        lost = missing(old, new) - _conflict_markers(old)
        for lines in kept:
            # Where git put a commit's version back, even a copy of one of its lines is lost.
            if not (self._discards and lines == set(new.splitlines())):
                lost -= set(map(gist, lines))
        if lost:
            lost = self._the_users(change, lost, spares_read=not is_discarded)
        if lost and not kept and (head := self._in_head(change.path)):  # In a submodule, say.
            lost &= missing(old, head)
        if not lost or any(lost <= lines for path, lines in self._written if path != change.path):
            return None
        before, after = split_lines(old), split_lines(new)
        return [
            at
            for was, now in differences(before, after)
            if is_discarded or _bare(before, was) != _bare(after, now)
            for at in was
            if gist(before[at]) in lost
        ] or None

    def _undeleted(self, change: Change, kept: list[set[bytes]]) -> list[int]:
        """A deletion is work too, where git put a commit's version back over it."""
        if not (self._discards and change.old.blob and change.new.blob):
            return []
        read = self._contents.of
        old, new = read(change.old), read(change.new)
        if set(new.splitlines()) not in kept or set(old.splitlines()) in kept or is_binary(old):
            return []
        if _conflict_markers(old):  # The deletions are the merge's.
            return []
        back = missing(new, old)
        for write in writes_of(self._records, change.path):
            is_later = (write.turn, write.step or 0) > (self._step.turn, self._step.id)
            if write.step != change.step and (is_later or write.conversation):
                back -= missing(read(write.old), read(write.new))
        lines = split_lines(new)
        added = (now for was, now in differences(split_lines(old), lines) if not was)
        return [at for part in added for at in part if gist(lines[at]) in back]

    def _the_users(self, change: Change, lost: set[bytes], *, spares_read: bool) -> set[bytes]:
        """Without the lines that Claude wrote or had read, and none if they have been back."""
        writes, read = writes_of(self._records, change.path), self._contents.of
        key = change.step, change.old.blob
        at = next((n for n, each in enumerate(writes) if (each.step, each.old) == key), None)
        if at is None:
            return set()
        old = read(change.old)
        if any(not lost & missing(old, read(blob)) for w in writes[at + 1 :] for blob in w[:2]):
            return set()
        self._contents.fetch(blob for write in writes[:at] for blob in write[:2])
        claudes: set[bytes] = set()
        last = ""
        for write in writes[: at + 1]:
            if write.old != last:
                claudes -= missing(read(write.old), read(last))
            is_authored = write.conversation and write.author != GIT
            if write is not writes[at] and is_authored and write.step not in self._unstashing:
                claudes |= missing(read(write.new), read(write.old)) - self._moved_in(write)
            last = write.new
        digest, _, ranges = (writes[at].knew or "").partition(" ")
        blobs = {blob for write in writes[: at + 1] for blob in write[:2]}
        for data in map(read, blobs if digest and spares_read else ()):
            if digest_of(data) == digest:
                claudes.update(map(gist, lines_known(data, ranges)))
        return lost - claudes

    def _moved_in(self, write: Write) -> set[bytes]:
        """The user's lines stay theirs in a file that Claude has renamed."""
        if write.old or not write.new:
            return set()
        if source := self._removals(write.turn).get((write.step, write.new)):
            lines = missing(self._contents.of(write.new), self._in_head(source.path) or b"")
            if self._asked <= _MOST_ASKED_SINGLY:
                return self._the_users(source, lines, spares_read=False)
        return set()

    def _find_removals(self, turn: int) -> dict[tuple[int | None, str], Change]:
        removed = (each for each in self._records.changes(turn) if each.new == ABSENT)
        return {(each.step, each.old.blob): each for each in removed}

    def _unsaved(self, change: Change) -> list[int] | None:
        if change.new != ABSENT:
            knew = [w.knew for w in writes_of(self._records, change.path) if w.step == change.step]
            if self._has_appended(change) or change.old == change.new or any(knew):
                return None
        head = None if change.old.is_ignored else self._in_head(change.path)
        is_committed = head is not None and len(head) == change.old.size
        return None if is_committed or self._is_claudes(change) else []

    def _has_appended(self, change: Change) -> bool:
        """With no copy to compare, the command and the sizes have to tell."""
        name = re.escape(os.path.basename(change.path))
        is_replaced = re.search(rf"(?<!>)>\|? *[^\s>;&|]*{name}(?![\w.-])", self.command)
        has_shrunk = change.new.size < change.old.size
        return bool(_APPENDING.search(self.command)) and not (is_replaced or has_shrunk)

    def _is_claudes(self, change: Change) -> bool:
        """Whether a step made the file, and nobody else has written to it."""
        rows = self._records.database.run(
            f"SELECT old, new FROM changes WHERE {self._records.own} AND path = ? AND step < ?"
            " ORDER BY id",
            *(os.fsencode(change.path), self._step.id),
        ).fetchall()
        versions = [ABSENT, *(unpack(text) for row in rows for text in row), change.old]
        return versions[::2] == versions[1::2]

    def _was_carried_off(self, change: Change) -> bool:
        """A move may end where no snapshot looks."""
        parts, disk = change.path.rstrip("/").split("/"), Disk(self._root)
        ends = ["", *("/" + "/".join(parts[at:]) for at in range(len(parts)))]
        for path in (
            w + end for c in self._calls for w, _ in c.effects.writes[-3:] for end in ends
        ):
            with suppress(OSError):
                status, old = os.lstat(path), change.old
                if path == os.path.join(self._root, change.path.rstrip("/")):
                    continue
                if old.blob and disk.version(path).blob == old.blob:
                    return True
                is_alike = status.st_ino == old.inode or status.st_mtime_ns == old.modified
                if not old.blob and is_alike and status.st_size == old.size:
                    return True
        return False

    def _in_head(self, path: str) -> bytes | None:
        self._asked += 1
        with suppress(CltreeError, ValueError):
            if self._asked <= _MOST_ASKED_SINGLY:
                return committed_content(self._records.checkout.path, path)
        return None

    @cached_property
    def _commits(self) -> list[str]:
        """Where git may have kept the lines. A stash's third parent holds its untracked files."""
        details = self._records.turn(self._step.turn).details
        stashed = stashes(self._root)[:_MOST_STASHES]
        moves = [commit for move in details.get("moves", ()) for commit in move]
        commits = ["HEAD", details.get("head"), *moves, *stashed, *(f"{s}^3" for s in stashed)]
        return [*filter(None, dict.fromkeys(commits))]

    @cached_property
    def _unstashing(self) -> set[int]:
        """Steps whose lines may be the user's, out of a stash."""
        steps = find_steps(self._records, "effects LIKE '%\"stash\"%'")
        return {step.lead for step in steps if "stash" in step.effects.git}

    @cached_property
    def _written(self) -> list[tuple[str, set[bytes]]]:
        """What the turn has added to each file, as lines may have moved there."""
        changes = [e for e in net_changes(self._records.changes(self._step.turn)) if e.new.blob]
        self._contents.fetch(version.blob for each in changes for version in (each.old, each.new))
        read = self._contents.of
        return [(each.path, missing(read(each.new), read(each.old))) for each in changes]


def _bare(lines: Sequence[bytes], part: range) -> bytes:
    return without_layout(b"".join(lines[part.start : part.stop]))
