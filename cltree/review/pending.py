"""What Claude changed and nobody has judged, kept true through saves, commits and branches."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git
from cltree.core.lock import Lock
from cltree.review.baselines import Baseline, load_baselines, replace_baselines
from cltree.review.commits import UserCommits
from cltree.review.contents import Contents, is_same
from cltree.review.renamed import new_names
from cltree.turns.authorship import Authors
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, CLAUDE, CLOCK_TICK_NS, UNSURE, Change, Version, change_time
from cltree.turns.records import Records, open_records, unpack
from cltree.turns.reflogs import branch_of
from cltree.turns.steps import FOR_EVER, find_steps
from cltree.turns.vcs import without_storage
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import worktrees_around

_LOCK_SECONDS = 30
_AWAY = " away"
"""Hunks that left the file wait under this name, which no branch can have, to come back on any."""
_ACCEPTED_AWAY = " accepted"
"""Likewise those that were accepted, and not yet committed."""
_USERS = " user"
"""The user's edits to an accepted file that git lacks, as it has no original to carry them."""
_AWAY_NS = 7 * 86400 * 10**9
_SETTLED_NS = 2 * 10**9
"""A file that changed sooner than this before it was read may change again under the same time."""


@contextmanager
def open_pending(checkout: Checkout, contents: Contents) -> Iterator[Pending]:
    """Brought up to date, and saved at the end. Where the state is read-only, nothing is."""
    can_save = checkout.is_known and os.access(checkout.state_folder, os.W_OK)
    path, busy = os.path.join(checkout.state_folder, "review.lock"), "another review is being saved"
    with Lock(path, timeout=_LOCK_SECONDS, busy=busy) if can_save else nullcontext():
        yield (pending := Pending(checkout, contents))
        if can_save:
            pending.save()


class Pending:
    def __init__(self, checkout: Checkout, contents: Contents) -> None:
        self._checkout, self._contents = checkout, contents
        self.branch, self._now = branch_of(checkout.root), time.time_ns()
        self._disk = Disk(checkout.root)
        self._has_git = bool(worktrees_around(checkout.root))
        with open_records(checkout) as records:
            self._stored = set(load_baselines(records))
            self._taken, changes = _new_changes(records)
            working = {step.conversation for step in find_steps(records, "finished = ?", FOR_EVER)}
            self._authors = Authors(records, working, self._now) if working else None
            self._commits = UserCommits(records, contents)
        self.files = {each.path: each for each in self._stored if not each.is_parked}
        self._parked = {each.key: each for each in self._stored if each.is_parked}
        for change, branch in changes:
            with self._unless_lost(change.path):
                self._take(change, self.branch if branch is None else branch)
        self._follow_renames()
        returning = (each.path for each in self._parked.values() if self._may_be_back(each))
        for path in {*self.files, *returning}:
            with self._unless_lost(path):
                self._follow_disk(path)
        self._stop_waiting()
        for entry in self._commits.accepted(self.files):
            self.put(entry)
        self._settle_users_edits()

    def as_accepted(self, entry: Baseline) -> Version:
        """Without what the user has since written in a new file."""
        edits = self._parked.get((entry.path, _USERS, True))
        if not edits:
            return entry.version
        return self._contents.carried(edits.latest, edits.version, entry.version)

    def leave_out(self, path: str, accepted: Version) -> None:
        """What a new file has beyond this version is the user's."""
        if entry := self.files.get(path):
            self._park(entry._replace(branch=_USERS, latest=entry.version), accepted)

    def put(self, entry: Baseline) -> None:
        """With no commit to come, nothing waits for one."""
        if not self._has_git or os.path.isabs(entry.path):
            entry = entry._replace(original=entry.version)
        if entry.is_needed:
            self.files[entry.path] = entry._replace(summary=None)
        else:
            self.files.pop(entry.path, None)

    def save(self) -> None:
        now = {*self.files.values(), *self._parked.values()}
        if now == self._stored and not (self._taken or (now and self._commits.has_moved)):
            return
        self._contents.keep(version for each in now - self._stored for version in each[2:5])
        with open_records(self._checkout, writes=True) as records:
            replace_baselines(records, self._stored - now, now - self._stored)
            records.database.run_each("UPDATE changes SET is_new = 0 WHERE id = ?", self._taken)
            self._commits.note_seen(records)

    def _may_be_back(self, parked: Baseline) -> bool:
        if parked.branch not in (_AWAY, _ACCEPTED_AWAY):
            return parked.branch == self.branch
        changed = change_time(os.path.join(self._checkout.root, parked.path))
        return abs(changed) > parked.changed - CLOCK_TICK_NS

    def _stop_waiting(self) -> None:
        """For hunks that left long ago, unless a stash may hold them."""
        away = (each for each in self._parked.values() if each.branch in (_AWAY, _ACCEPTED_AWAY))
        late = [each.key for each in away if each.changed < self._now - _AWAY_NS]
        asked = "rev-parse", "-q", "--verify", "refs/stash"
        for key in late if late and attempt_git(self._checkout.root, *asked).returncode else ():
            del self._parked[key]

    @contextmanager
    def _unless_lost(self, path: str) -> Iterator[None]:
        """One damaged object must not end the review of every other file."""
        try:
            yield
        except CltreeError:
            lost = Version(why_unsaved="cltree's copy of it is lost")
            self.put(Baseline(path, self.branch, lost, lost, self._contents.on_disk(path)))

    def _take(self, change: Change, branch: str) -> None:
        path, old, new = change[:3]
        self._arrive_at(path, old, branch)
        entry = self.files.get(path) or Baseline(path, branch, old, old, old)
        self.put(entry._replace(latest=new, changed=0))

    def _follow_renames(self) -> None:
        """The user's. One that Claude made is a change to review."""
        root, carried = self._checkout.root, self._contents.carried
        gone = [
            each
            for each in self.files.values()
            if each.latest.blob
            and each.branch == self.branch
            and not os.path.lexists(os.path.join(root, each.path))
        ]
        gone = [each for each in gone if not (self._authors and self._authors.of(each.path) == "")]
        if not (gone and self._has_git):
            return
        for path, old_path in new_names(root, self._contents, gone, self.files).items():
            later = self.files.get(path)
            self.put(self.files.pop(old_path)._replace(path=path, changed=0))
            if edits := self._parked.pop((old_path, _USERS, True), None):
                self._park(edits._replace(path=path), edits.version)
            if later:  # Claude has already worked on it under its new name.
                with self._unless_lost(path):
                    self._arrive_at(path, later.original, self.branch)
                    moved = self.files.get(path) or later
                    version = carried(later.original, later.version, moved.version)
                    self.put(later._replace(original=moved.original, version=version))

    def _follow_disk(self, path: str) -> None:
        entry, changed = self.files.get(path), change_time(os.path.join(self._checkout.root, path))
        is_awaited = self._authors and self._authors.of(path) == ""
        if is_awaited or (entry and (entry.changed, entry.branch) == (changed, self.branch)):
            return
        now, data = self._disk.read(path)
        if entry and (is_same(entry.latest, now) or (entry.latest.why_unsaved and now.why_unsaved)):
            now = entry.latest
        elif now.blob:
            self._contents.add(data, now)
        self._arrive_at(path, now, self.branch)
        if (entry := self.files.get(path)) and abs(changed) < self._now - _SETTLED_NS:
            self.files[path] = entry._replace(changed=changed)

    def _arrive_at(self, path: str, now: Version, branch: str) -> None:
        """The file has become `now` by no step of Claude's."""
        entry, carried = self.files.get(path), self._contents.carried
        if entry and entry.is_pending and not is_same(entry.latest, now):
            self._park_leaving(entry._replace(branch=_AWAY), now)
        if entry and entry.branch != branch:
            self._leave_branch(entry, now, branch)
        elif entry and not is_same(entry.latest, now):
            if ABSENT in (entry.latest, now):  # Nothing of Claude's is left to judge.
                self.put(Baseline(path, branch, now, now, now))
            else:
                version = carried(entry.latest, now, entry.version)
                original = carried(entry.version, version, entry.original)
                self.put(Baseline(path, branch, original, version, now))
        for place in (branch, _AWAY):
            if parked := self._parked.get((path, place, True)):
                self._bring_back(parked, now, branch)
        after = self.files.get(path) or Baseline(path, branch, now, now, now)
        if entry and not is_same(entry.version, after.version):
            if entry.original == after.original == ABSENT and entry.version.blob and now.blob:
                self.leave_out(path, self.as_accepted(entry))
            elif not is_same(entry.original, entry.version):
                accepted = Baseline(path, _ACCEPTED_AWAY, ABSENT, entry.original, entry.version)
                self._park_leaving(accepted, after.version)
        if parked := self._parked.get((path, _ACCEPTED_AWAY, True)):
            self._bring_back_accepted(parked, after)

    def _bring_back_accepted(self, parked: Baseline, entry: Baseline) -> None:
        if parked.version == ABSENT and not is_same(parked.latest, entry.version):
            return  # Another file has its name.
        back, away = self._contents.split(parked.version, parked.latest, entry.version)
        if not is_same(back, parked.latest):
            original = self._contents.carried(parked.latest, back, entry.original)
            self.put(entry._replace(original=original))
            self._park(parked, away)

    def _settle_users_edits(self) -> None:
        """Once the file is committed, its original carries them."""
        for edits in [each for each in self._parked.values() if each.branch == _USERS]:
            entry = self.files.get(edits.path)
            is_away = (edits.path, _ACCEPTED_AWAY, True) in self._parked
            if is_away or (entry and entry.original == ABSENT):
                continue
            del self._parked[edits.key]
            if entry:
                with self._unless_lost(entry.path):
                    original = self._contents.carried(edits.version, edits.latest, entry.original)
                    self.put(entry._replace(original=original))

    def _leave_branch(self, entry: Baseline, now: Version, branch: str) -> None:
        split, carried = self._contents.split, self._contents.carried
        staying = self._park_leaving(entry, now)
        version = carried(entry.latest, staying, now)
        accepted = split(entry.original, entry.version, version)[0]
        self.put(
            Baseline(entry.path, branch, carried(entry.version, accepted, version), version, now)
        )

    def _park_leaving(self, entry: Baseline, now: Version) -> Version:
        """Returns the latest version without the hunks that stay."""
        staying, leaving = self._contents.split(entry.version, entry.latest, now)
        if earlier := self._parked.get((entry.path, entry.branch, True)):
            leaving = self._contents.carried(earlier.latest, earlier.version, leaving)
        self._park(entry, leaving)
        return staying

    def _bring_back(self, parked: Baseline, now: Version, branch: str) -> None:
        if parked.branch == _AWAY and parked.version == ABSENT and not is_same(parked.latest, now):
            return  # Another file has its name.
        back, away = self._contents.split(parked.version, parked.latest, now)
        if not is_same(back, parked.latest):
            entry = self.files.get(parked.path) or Baseline(parked.path, branch, now, now, now)
            version = self._contents.carried(parked.latest, back, entry.version)
            original = self._contents.carried(entry.version, version, entry.original)
            self.put(entry._replace(original=original, version=version))
            self._park(parked, away)

    def _park(self, entry: Baseline, version: Version) -> None:
        parked = Baseline(entry.path, entry.branch, version, version, entry.latest, True, self._now)
        self._parked.pop(parked.key, None)
        if parked.is_pending:
            self._parked[parked.key] = parked


def _new_changes(records: Records) -> tuple[list[tuple[int]], list[tuple[Change, str | None]]]:
    """Their ids, and those that review shows, each with its turn's branch."""
    rows = records.database.run(
        "SELECT id, turn, path, old, new FROM changes INDEXED BY changes_to_review"
        f" WHERE {records.own} AND is_new AND seen AND author IN ('{CLAUDE}', '{UNSURE}')"
        # A file's changes count in their order, so one with no author yet holds the later ones.
        f" AND path NOT IN (SELECT path FROM changes WHERE {records.own} AND author = '')"
        " ORDER BY id"
    ).fetchall()
    turns = {number: records.turn(number) for number in {row[1] for row in rows}}
    changes = [
        Change(os.fsdecode(path), unpack(old), unpack(new), step=number)
        for _, number, path, old, new in rows
        if not path.endswith(b"/")
        and (turns[number].conversation or turns[number].details.get("is_redo"))
    ]
    return [row[:1] for row in rows], [
        (change, turns[change.step].details.get("branch"))
        for change in without_storage(records.checkout.root, changes)
        if not (change.old.is_ignored or change.new.is_ignored)
    ]
