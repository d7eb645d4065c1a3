"""Accepting and rejecting. Accepting moves the baseline, and rejecting moves the file."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cltree.core.diff import Difference, Hunk, differences, map_line, overlaps
from cltree.core.errors import CltreeError
from cltree.core.text import decode
from cltree.review.baselines import Baseline
from cltree.review.bases import Base, PendingBase
from cltree.review.contents import Contents, git_mode, is_same
from cltree.review.edits import applied, present_in, reverted, without_lines
from cltree.review.files import Sides
from cltree.review.flags import signs_of
from cltree.review.index import following
from cltree.review.pending import Pending, open_pending
from cltree.review.remarks import ACCEPTANCE, REJECTION, Remark, add_remark, drop_remark
from cltree.turns.disk import Disk
from cltree.turns.history import History
from cltree.turns.model import ABSENT, OUTSIDE, Change, Version, folders_of
from cltree.turns.records import open_records
from cltree.turns.restore.folders import completed
from cltree.turns.restore.merge import ConflictError
from cltree.turns.restore.plan import Plan
from cltree.turns.restore.targets import without

Undo = Callable[[], object]
_LINES_TOLD, _LONGEST_LINE_TOLD, _LONGEST_REASON = 8, 160, 2000


class Choice(NamedTuple):
    """Part of one file's change."""

    sides: Sides
    hunks: Sequence[Hunk | None] | None = None
    """None for the whole file, with its mode and its name."""
    lines: tuple[set[int], set[int]] | None = None
    """Only these removed and added lines."""

    @property
    def is_whole(self) -> bool:
        if self.lines and self.sides.diff:
            is_all = len(self.lines[0]) + len(self.lines[1]) == sum(map(len, self._sides_lines))
            return is_all and ABSENT in (self.sides.old, self.sides.new)
        return (
            self.hunks is None or None in self.hunks or ABSENT in (self.sides.old, self.sides.new)
        )

    @property
    def _sides_lines(self) -> tuple[list[bytes], list[bytes]]:
        return self.sides.old_lines(self.differences), self.sides.new_lines(self.differences)

    @property
    def differences(self) -> list[Difference]:
        return self.sides.differences(self.sides.hunks if self.hunks is None else self.hunks)

    @property
    def texts(self) -> tuple[list[bytes], list[bytes]]:
        """Its removed lines and its added ones."""
        if not (self.lines and (diff := self.sides.diff)):
            return self._sides_lines
        return [diff.old[n] for n in sorted(self.lines[0])], [
            diff.new[n] for n in sorted(self.lines[1])
        ]


def require_unchanged(contents: Contents, sides: Sides) -> None:
    if not is_same(contents.on_disk(sides.path), sides.on_disk):
        raise CltreeError(f"{sides.path} has changed since it was shown; look again")


def accept(base: Base, choices: Sequence[Choice]) -> Undo:
    checkout, contents = base.checkout, base.contents
    with open_pending(checkout, contents) as pending:
        for choice in choices:
            require_unchanged(contents, choice.sides)
        paths = {path for choice in choices for path in (choice.sides.path, choice.sides.old_path)}
        before = {path: pending.files[path] for path in paths if path in pending.files}
        for choice in choices:
            _accept(pending, contents, choice, is_exact=isinstance(base, PendingBase))
        after = {path: pending.files.get(path) for path in before}
    with open_records(checkout, writes=True) as records:
        remarks = [add_remark(records, _acceptance(choice)) for choice in choices]

    def undo() -> None:
        with open_pending(checkout, contents) as pending:
            for path, entry in before.items():
                left = after[path] or entry._replace(version=entry.latest)
                now = pending.files.get(path) or _settled(pending, contents, path)
                version = contents.carried(left.version, entry.version, now.version)
                original = entry.original if is_same(now.original, now.version) else now.original
                pending.put(now._replace(original=original, version=version))
        with open_records(checkout, writes=True) as records:
            for key in remarks:
                drop_remark(records, key)

    return undo


def _settled(pending: Pending, contents: Contents, path: str) -> Baseline:
    now = contents.on_disk(path)
    return Baseline(path, pending.branch, now, now, now)


def _accept(pending: Pending, contents: Contents, choice: Choice, *, is_exact: bool) -> None:
    sides = choice.sides
    entry, source = pending.files.get(sides.path), pending.files.get(sides.old_path)
    if entry and source and source is not entry and source.latest == ABSENT:  # Its new name too.
        pending.put(source._replace(version=ABSENT))
        entry = entry._replace(version=source.version) if entry.version == ABSENT else entry
    if not entry or not (entry.is_pending or is_exact):
        return
    is_current = is_same(sides.new, sides.on_disk) or sides.new.why_unsaved
    if is_exact and not sides.new.why_unsaved:
        entry = entry._replace(latest=sides.new)
    diff = contents.diff(entry.version, entry.latest)
    if choice.is_whole and is_current:
        version = entry.latest
    elif not (diff and sides.diff and entry.version.blob and entry.latest.blob):
        return
    else:
        shown = [each.new for each in choice.differences]
        moves = differences(diff.new, sides.diff.new)
        taken = [
            each
            for each in (diff.differences if is_current else present_in(diff, sides.data[1]))
            if any(overlaps(_moved(each.new, moves), lines) for lines in shown)
        ]
        version = contents.add(applied(diff, taken), entry.version)
    pending.put(entry._replace(version=version))


def _moved(lines: range, moves: Sequence[Difference]) -> range:
    return range(start := map_line(lines.start, moves), start + len(lines))


def _acceptance(choice: Choice) -> Remark:
    sides = choice.sides
    hunks = sides.hunks if choice.hunks is None else choice.hunks
    keys = sorted(key for hunk in hunks for key in sides.keys_of(hunk))
    return Remark(ACCEPTANCE, sides.path, {"keys": keys}, closed=time.time_ns())


def reject(base: Base, choices: Sequence[Choice], reason: str = "") -> int:
    """All or none. Returns the number of the turn whose restore undoes it."""
    checkout, contents = base.checkout, base.contents
    if len(reason) > _LONGEST_REASON:
        raise CltreeError(f"a reason may have {_LONGEST_REASON:,} characters")
    with open_pending(checkout, contents) as pending:
        writes = [write for choice in choices for write in _writes(base, choice)]
        if not writes:
            raise CltreeError("that change is no longer in the file")
        contents.keep(write.new for write in writes)
        verbs = [(each.path, "remove" if each.new == ABSENT else "restore") for each in writes]
        title = f"rejection in {writes[0].path}" + f" and {len(writes) - 1} more" * (
            len(writes) > 1
        )
        plan = Plan(
            tuple(verbs),
            (),
            writes=(*writes, *missing_folders(checkout.root, writes)),
            unstaged=following(checkout, contents, writes),
            title=title,
            conversations=("",),
            notice=_notice(choices, reason),
        )
        number = History(checkout).restore(plan)
        for write in writes if isinstance(base, PendingBase) else ():
            if entry := pending.files.get(write.path):
                pending.put(entry._replace(latest=write.new, changed=0))
    with open_records(checkout, writes=True) as records:
        for choice in choices:
            parts = [choice] if choice.lines else _by_hunk(choice)
            for removed, added in (part.texts for part in parts):
                signs = {"removed": signs_of(removed), "added": signs_of(set(added) - set(removed))}
                remark = Remark(REJECTION, choice.sides.path, {"turn": number, **signs}, reason)
                add_remark(records, remark._replace(closed=time.time_ns()))
    return number


def _by_hunk(choice: Choice) -> list[Choice]:
    hunks = choice.sides.hunks if choice.hunks is None else choice.hunks
    return [Choice(choice.sides, [hunk]) for hunk in hunks if hunk]


def _writes(base: Base, choice: Choice) -> list[Change]:
    sides, contents, disk = choice.sides, base.contents, Disk(base.checkout.root)
    require_unchanged(contents, sides)
    path, old, new, now = sides.path, sides.old, sides.new, contents.on_disk(sides.path)
    if reason := old.why_unsaved or new.why_unsaved or now.why_unsaved:
        raise CltreeError(f"cannot reject the change to {path}, which is not saved: {reason}")
    if choice.is_whole and sides.old_path != path:
        if not is_same(now, new) or contents.on_disk(sides.old_path) != ABSENT:
            raise CltreeError(f"cannot move {path} back: it or {sides.old_path} has changed since")
        back = Change(
            sides.old_path,
            ABSENT,
            contents.add(sides.data[0], now._replace(mode=_mode(now, old), inode=0)),
            OUTSIDE,
        )
        return [Change(path, now, ABSENT, OUTSIDE), back]
    if choice.is_whole or not sides.diff:
        wanted = contents.add(sides.data[0], old) if old.blob else old
    elif choice.lines:
        wanted = contents.add(without_lines(sides.diff, *choice.lines), new if new.blob else old)
    else:
        wanted = contents.add(reverted(sides.diff, choice.differences), new)
    if not is_same(now, new):  # Later turns have changed it too.
        contents.keep([wanted, now, contents.add(sides.data[1], new)])
        try:
            wanted = without(base.checkout.repository.store, [Change(path, wanted, new)], now)
        except ConflictError as conflict:
            raise CltreeError(f"cannot reject that in {path}: {conflict}") from None
    if wanted.blob and now.blob and stat.S_IFMT(wanted.mode) == stat.S_IFMT(now.mode):
        wanted = now._replace(blob=wanted.blob, mode=_mode(now, wanted))
    wanted = completed(disk, path, wanted, now)
    return [] if is_same(wanted, now) else [Change(path, now, wanted, OUTSIDE)]


def _mode(now: Version, wanted: Version) -> int:
    """Only whether it may be run is part of a change."""
    if git_mode(now) == git_mode(wanted):
        return now.mode
    return now.mode | (now.mode & 0o444) >> 2 if wanted.mode & stat.S_IXUSR else now.mode & ~0o111


def missing_folders(root: str, writes: Sequence[Change]) -> list[Change]:
    folders = {folder for each in writes if each.new != ABSENT for folder in folders_of(each.path)}
    os.umask(umask := os.umask(0o077))
    made = Version(stat.S_IFDIR | 0o777 & ~umask)
    missing = (each for each in folders if not os.path.isdir(os.path.join(root, each)))
    return [
        Change(folder, ABSENT, completed(Disk(root), folder, made, ABSENT), OUTSIDE)
        for folder in missing
    ]


def _notice(choices: Sequence[Choice], reason: str) -> str:
    lines = ["The user rejected this change, and took it out. Do not make it again."]
    lines += [f"Their reason: {reason}"] * bool(reason)
    for choice in choices[:_LINES_TOLD]:
        first = min(choice.lines[1], default=None) if choice.lines else None
        first = next((each.new.start for each in choice.differences), 0) if first is None else first
        lines.append(choice.sides.path + ("" if choice.is_whole else f", at line {first + 1}:"))
        for sign, texts in zip("-+", choice.texts, strict=True):
            shown = decode(b"".join(texts[:_LINES_TOLD])).splitlines() if len(choices) <= 3 else []
            lines += [f"  {sign} {text[:_LONGEST_LINE_TOLD]}" for text in shown]
            lines += [f"  {sign} …"] * bool(shown and texts[_LINES_TOLD:])
    return "\n".join(lines)
