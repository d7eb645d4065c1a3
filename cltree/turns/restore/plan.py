"""What a restore would do, and what it refuses. Planning changes nothing in the project."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.file_names import fold_case
from cltree.turns.authorship import SHORT_NS
from cltree.turns.disk import Disk
from cltree.turns.model import (
    ABSENT,
    CLAUDE,
    GIT,
    OUTSIDE,
    STASH,
    UNSURE,
    Change,
    by_path,
    folders_of,
    net_changes,
)
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.restore.copies import Copies
from cltree.turns.restore.folders import completed, folder_writes
from cltree.turns.restore.merge import ConflictError
from cltree.turns.restore.targets import stretches, without
from cltree.turns.snapshots.snapshot import load_snapshot
from cltree.turns.staging import COMMANDS, Entries, to_unstage
from cltree.turns.steps import FOR_EVER, Step, find_steps, step_numbered
from cltree.turns.vcs import without_storage
from cltree.workspace.checkout import Checkout

CHANGED_SINCE = "it has changed since"
_WHY_LEFT = {
    OUTSIDE: "an outside change",
    GIT: "git brought it",
    UNSURE: "it may be someone else's work",
}


class Request(NamedTuple):
    number: int
    paths: Sequence[str] = ()
    step: int | None = None
    onward: bool = False
    """Also all that came after the step, in later turns too."""
    force: bool = False
    merge: bool = False
    unsure: bool = False
    """Also what may be someone else's."""


class Plan(NamedTuple):
    changes: tuple[tuple[str, str], ...]
    """Each path with "restore" or "remove". A folder is among them only if no file in it is."""
    refusals: tuple[tuple[str, str], ...]
    """Each path with the reason."""
    number: int = 0
    """Of the turn that it takes back, or zero for a rejection."""
    left: tuple[tuple[str, str], ...] = ()
    """Each path with the author of the changes that stay."""
    writes: tuple[Change, ...] = ()
    """From what is on the disk to what is wanted, each with the author that the file then has."""
    links: tuple[tuple[int, str], ...] = ()
    """Files that had hard links before the turn, by their inodes."""
    title: str = ""
    unstaged: Mapping[str, Sequence[str]] = {}
    head_moved: tuple[str, str] | None = None
    """From and to which commit. A restore makes and drops none."""
    conversations: tuple[str, ...] = ()
    """Those whose work it is. An empty id stands for whichever next works here."""
    notice: str = ""
    """What they are told."""
    merged: frozenset[str] = frozenset()
    """Files that keep what was written to them since."""
    is_redo: bool = False
    doubts: Mapping[str, str] = {}
    """Files that lose more than what is surely Claude's, each with why."""
    running: tuple[str, ...] = ()
    """Commands that go on in the background, and may write again."""
    may_miss_work: bool = False

    @property
    def has_work(self) -> bool:
        return bool(self.changes or self.unstaged)

    def explain_left(self) -> list[tuple[str, str]]:
        return [(path, _WHY_LEFT[author]) for path, author in self.left]

    def remarks(self) -> list[str]:
        old, new = (commit[:7] or "nothing" for commit in self.head_moved or ("", ""))
        moved = [f"HEAD moved from {old} to {new} meanwhile, and stays there"] * (old != new)
        return moved + [f"A background task still runs: {each}" for each in self.running]

    def left_to(self, *authors: str) -> tuple[str, ...]:
        return tuple(path for path, author in self.left if author in authors)

    @property
    def is_whole(self) -> bool:
        """Whether nothing stays that is Claude's, or may be."""
        return not (self.refusals or self.left_to(UNSURE) or self.may_miss_work)


def require_closed(records: Records, number: int) -> None:
    if records.turn(number).ended is None:
        raise CltreeError(f"turn {number} is still open")


def plan_restore(checkout: Checkout, request: Request) -> Plan:
    return _Planner(checkout, request).plan()


def _origin(records: Records, turn: TurnRecord) -> tuple[TurnRecord | None, bool]:
    """The turn behind a chain of restores, and whether undoing the last brings its work back."""
    is_redo = False
    while turn.is_restore:
        if turn.details.get("undoes") == 0:  # It is a rejection.
            return turn, not is_redo
        if not (found := records.turns("number = ?", turn.details.get("undoes", 0))):
            return None, is_redo
        turn, is_redo = found[0], not is_redo
    return turn, is_redo


def _of_other_claudes(records: Records, turns: list[TurnRecord]) -> set[int]:
    """Those that share no conversation with the first, nor a process, as after ``/clear``."""
    conversations, processes, found = set[str](), set[int](), set()
    for turn in turns:
        origin = _origin(records, turn)[0] or turn
        if not conversations or origin.conversation in conversations or origin.process in processes:
            conversations.add(origin.conversation)
            processes.add(origin.process)
        elif origin.conversation:
            found.add(turn.number)
    return found


def _authors_of_versions(records: Records, turn: TurnRecord | None) -> dict[tuple[str, str], str]:
    """Undoing a restore, or one step of several, leaves a file as one of its authors did."""
    changes = records.changes(turn.number) if turn else ()
    if turn and turn.is_restore:
        return {(change.path, change.old.blob): CLAUDE for change in changes}
    return {(change.path, change.new.blob): change.author for change in changes}


class _Planner:
    def __init__(self, checkout: Checkout, request: Request) -> None:
        self._request, self._store = request, checkout.repository.store
        self._disk, self._named = Disk(checkout.root), set(request.paths)
        self._writes: dict[str, Change] = {}
        self._refusals: dict[str, str] = {}
        self._merged: set[str] = set()
        self._left: dict[str, str] = {}
        self._doubts: dict[str, str] = {}
        self._undone: dict[str, Change] = {}
        with open_records(checkout) as records:
            self._turn = turn = records.turn(request.number)
            self._before = load_snapshot(records, turn.snapshot) if turn.snapshot else None
            where = "number >= ?" if request.onward else "number = ?"
            self._turns = records.turns(where, turn.number)
            self._foreign = _of_other_claudes(records, self._turns)
            self._recorded, self._in_reach = self._read(records)
            if not request.unsure:
                self._turns = [each for each in self._turns if each.number not in self._foreign]
            steps = find_steps(records, "turn >= ?", turn.number)
            origin, self._is_redo = _origin(records, turn)
            self._authors = _authors_of_versions(records, origin)
            self._origins = [origin] if origin and not request.onward else self._turns
            self._staged = self._staged_by(records, steps)
            calls = step_numbered(records, turn.number, request.step) if request.step else []
            self._at = "".join(f", step {request.step}: {c.summary[:200]}" for c in calls[:1])
        whole = {turn.number: turn.is_complete for turn in self._turns}
        commands = [s for s in steps if s.turn in whole and s.effects.may_write and not s.is_edit]
        self._running = tuple(s.summary[:100] for s in commands if s.finished == FOR_EVER)
        self._may_miss_work = not all(whole[step.turn] for step in commands)
        last_move = max((step.lead for step in steps if step.effects.may_remove), default=0)
        self._only_copied = {change.path for change in self._recorded} - {
            change.path for change in self._recorded if (change.step or 0) <= last_move
        }

    def _read(self, records: Records) -> tuple[list[Change], list[Change]]:
        """All the changes that say how the files were left, and those that may be taken back."""
        number, _, step, onward = self._request[:4]
        recorded: list[Change] = []
        for turn in self._turns:
            require_closed(records, turn.number)
            author = UNSURE if turn.number in self._foreign else CLAUDE
            recorded += (
                each._replace(author=author) if turn.is_restore or each.author == CLAUDE else each
                for each in records.changes(turn.number)
            )
        if step is None:
            return recorded, recorded
        lead = step_numbered(records, number, step)[0].lead
        if not onward:
            return recorded, [change for change in recorded if change.step == lead]
        earlier = {each.lead for each in find_steps(records, "turn = ? AND id < ?", number, lead)}
        return recorded, [change for change in recorded if change.step not in earlier]

    def _staged_by(self, records: Records, steps: list[Step]) -> list[tuple[bool, bool, Entries]]:
        """In order, each with whether the request takes that step back, and whether it is sure."""
        number, _, step, onward = self._request[:4]
        lead = step_numbered(records, number, step)[0].lead if step else 0
        shared = {change.path for change in self._recorded if change.author in (GIT, UNSURE)}
        found = []
        for turn in self._turns:
            found.append((True, True, turn.details.get("staged", {})))
            for each in (each for each in steps if each.turn == turn.number):
                is_taken = each.lead == lead or (each.lead > lead and (onward or not step))
                entries = each.details.get("staged", {})
                if not COMMANDS.intersection(each.effects.git):  # A merge may have staged them.
                    entries = {path: entries[path] for path in entries.keys() - shared}
                found.append((is_taken, each.duration < SHORT_NS, entries))
        return found

    def _unstaged(self, *, with_unsure: bool) -> Entries:
        """During a long command, the user may have staged something."""

        def is_wanted(path: str, is_taken: bool, is_sure: bool) -> bool:
            stays = path in self._refusals or path in self._left
            is_meant = path in self._named if self._named else is_sure or with_unsure
            return path in self._writes or (is_taken and is_meant and not stays)

        steps = (
            {path: pair for path, pair in entries.items() if is_wanted(path, is_taken, is_sure)}
            for is_taken, is_sure, entries in self._staged
        )
        return to_unstage(self._disk.root, steps, is_redo=self._turn.is_restore)

    def _notice(self) -> str:
        if self._request.onward:
            whose = "your" if len({t.conversation for t in self._turns} - {""}) == 1 else "the"
            return f'The user went back to before {whose} work on "{self._turn.prompt}"{self._at}.'
        if self._origins[0].is_restore:
            return f"The user {'took back' if self._is_redo else 'repeated'} a rejection."
        verb = "brought back" if self._is_redo else "undid"
        part = "part of " * bool(self._named or self._refusals)
        return f'The user {verb} {part}your work on "{self._origins[0].prompt}"{self._at}.'

    def plan(self) -> Plan:
        disk, request = self._disk, self._request
        chosen = self._choose(without_storage(disk.root, self._in_reach))
        chains = by_path(self._recorded)
        for path, changes in by_path(chosen).items():
            if not all(change.is_plain_folder for change in changes):
                self._plan_file(path, changes, chains[path][-1])
        self._refuse_what_is_unsafe()
        unstaged = self._unstaged(with_unsure=request.unsure)
        if not all(is_sure or not entries for _, is_sure, entries in self._staged):
            self._left |= dict.fromkeys(
                sorted(self._unstaged(with_unsure=True).keys() - unstaged), UNSURE
            )
        files = list(self._writes.values())
        around = {folder for path in self._writes for folder in folders_of(f"{path}/-")}
        net = net_changes(self._recorded)
        folders = folder_writes(disk, net, net_changes(chosen), files, self._before)
        shown = [*files, *(change for change in folders if change.path not in around)]
        verbs = ((each.path, "remove" if each.new == ABSENT else "restore") for each in shown)
        notes = self._before.notes.items() if self._before else ()
        title = f"step {request.step} of " * bool(request.step) + f"turn {request.number}"
        moves = [move for turn in self._turns for move in turn.details.get("moves", ())]
        return Plan(
            tuple(sorted(verbs)),
            tuple(sorted(self._refusals.items())),
            request.number,
            tuple(self._left.items()),
            (*files, *(change._replace(author=OUTSIDE) for change in folders)),
            tuple((note.inode, path) for path, note in notes if note.mode and note.inode),
            title + " and all since" * request.onward,
            unstaged,
            (moves[0][0], moves[-1][1]) if moves and moves[0][0] != moves[-1][1] else None,
            tuple({turn.conversation for turn in self._origins} - {""} or {""}),
            self._notice(),
            frozenset(self._merged),
            self._is_redo,
            self._doubts,
            self._running,
            self._may_miss_work,
        )

    def _plan_file(self, path: str, changes: list[Change], last: Change) -> None:
        is_named, request = path in self._named, self._request
        authors = {CLAUDE, UNSURE} if is_named or request.unsure else {CLAUDE}
        if is_named and not any(change.author in authors for change in changes):
            authors = {OUTSIDE, GIT}
        taken = stretches([change for change in changes if change.author in authors])
        for author in sorted({change.author for change in changes} & authors - {CLAUDE}):
            self._doubts[path] = _WHY_LEFT[author]
        staying = net_changes(change for change in changes if change.author not in authors)
        if staying and (staying[0].author == UNSURE or not taken):
            self._left[path] = staying[0].author
        if not (
            taken := [each for each in taken if not (each.is_saved and each.old.matches(each.new))]
        ):
            return
        old, (now, data) = taken[0].old, self._disk.read(path)
        self._undone[path] = Change(path, old, taken[-1].new)
        if reason := next((each.old.why_unsaved for each in taken if each.old.why_unsaved), ""):
            self._refusals[path] = f"not saved: {reason}"
        elif now.why_unsaved or path.endswith("/"):
            self._refusals[path] = (
                f"cannot be saved first: {now.why_unsaved or last.new.why_unsaved}"
            )
        elif taken[-1].new.why_unsaved and old == ABSENT != now:
            self._refusals[path] = f"not saved: {taken[-1].new.why_unsaved}"
        elif not now.matches(old):
            self._aim(Change(path, now, old), data, taken, last)

    def _aim(self, whole: Change, data: bytes, taken: list[Change], last: Change) -> None:
        """`whole` leads from the disk back to before the first of the changes."""
        path, now, wanted = whole[:3]
        request = self._request
        has_changed = now.content != last.new.content
        try:
            if request.merge or not has_changed:
                wanted = without(self._store, taken, now, data)
            else:
                wanted = without(self._store, taken, last.new)
        except ConflictError as conflict:
            if not request.force and (request.merge or not has_changed):
                self._refusals[path] = f"cannot be merged: {conflict}"
                return
        if now.matches(wanted):
            return
        if has_changed and not (request.force or request.merge):
            self._refusals[path] = f"{CHANGED_SINCE} turn {request.number}"
        else:
            self._merged |= {path} if has_changed and request.merge else set()
            wanted = completed(self._disk, path, wanted, now)
            self._writes[path] = Change(
                path, now, wanted, self._authors.get((path, wanted.blob), OUTSIDE)
            )

    def _refuse_what_is_unsafe(self) -> None:
        disk, before, writes = self._disk, self._before, self._writes
        own = [change for change in net_changes(self._recorded) if not change.is_outside]
        if before and not (self._request.step and STASH in by_path(self._in_reach)):
            # A stash that the turn both made and popped held nothing older than the turn.
            size = before.notes.get(STASH, ABSENT).size
            own = [change for change in own if change.path != STASH or change.new.size < size]
        started, copied = self._turn.started, self._only_copied
        copies = before and Copies(disk, self._store, own, before, started, copied)
        while True:  # One refusal can leave a file in another's way, or make it the only copy.
            leaving = {path for path, write in writes.items() if write.new == ABSENT}
            returning = {write.new.blob for write in writes.values()}
            refused = {}
            for path, write in writes.items():
                reason = disk.obstacle(path, leaving) if write.new != ABSENT else ""
                names = {path, *(folder[:-1] for folder in folders_of(path))}
                if copies and not (self._request.force and names & self._named):
                    reason = reason or copies.split_repository(path)
                    if not reason and write.old != ABSENT:
                        is_named = path in self._named or bool(self._request.step)
                        reason = copies.doubt(self._undone[path], returning, is_named=is_named)
                if reason:
                    refused[path] = reason
            if not refused:
                return
            self._refusals |= refused
            for path in refused:
                del writes[path]

    def _choose(self, changes: list[Change]) -> list[Change]:
        """A folder stands for what is in it. Where case is ignored, a name stands for its twins."""
        fold = fold_case if self._disk.spellings.is_case_blind else str
        wanted = {fold(path) + "/": path for path in self._named}
        unused, chosen = set(wanted), []
        for change in changes:
            path = fold(change.path)
            matches = wanted.keys() & ["./", *folders_of(path), path.removesuffix("/") + "/"]
            if matches or not wanted:
                chosen.append(change)
                unused -= matches
        unused -= {
            f"{fold(path)}/" for is_taken, _, each in self._staged if is_taken for path in each
        }
        if unused:
            if os.path.isabs(path := wanted[min(unused)]):
                raise CltreeError(f"{path} is outside the project, and the turn did not change it")
            what = f"step {self._request.step} of " * bool(self._request.step)
            raise CltreeError(f"{what}turn {self._turn.number} did not change {path}")
        return chosen
