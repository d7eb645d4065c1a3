"""What was lost of the user's when a step dropped a stash."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from cltree.core.diff import differences, is_binary, split_lines
from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git, run_git, split_paths
from cltree.review.committed_lines import committed_blobs, committed_lines
from cltree.review.contents import Contents
from cltree.review.losses import DISCARDING, Loss, Losses, gist, is_cache, missing
from cltree.turns.blame import writes_of
from cltree.turns.model import ABSENT, Change, Version, why_not_to_save
from cltree.turns.records import Records
from cltree.turns.stashes import DROPPED, stashes
from cltree.turns.steps import Step, find_steps
from cltree.workspace.committed import committed_content

_OPTIONS = "-r", "-z", "--no-commit-id", "--no-renames", "--relative", "--root"
_SUBMODULE = 0o160000
_ACTION = re.compile(r"\bstash +(pop|branch|drop|clear)\b")
_UNSTASHING = re.compile(r"\bstash +(pop|apply)\b.*\bstash\b", re.DOTALL)
"""Lines that go from one stash straight into another never show in a file."""
_MOST_COMMITS = 20


def lost_with_stashes(records: Records, contents: Contents, drop: Step) -> Iterator[Loss]:
    if _only_pops(drop):
        return
    for commit in drop.details.get(DROPPED, ()):
        makers = find_steps(records, "id < ? AND instr(details, ?)", drop.id, commit)
        made = [s for s in makers if commit in s.details.get("stashed", ())]
        if not made or _UNSTASHING.search(made[0].summary):
            yield from _Stash(records, contents, drop, commit).losses()
        # The step that made it tells the user's lines from Claude's.
        for lead in (s for step in made[:1] for s in find_steps(records, "id = ?", step.lead)):
            changes = [e for e in records.changes(lead.turn) if e.step == lead.id]
            yield from Losses(records, contents, lead).among(
                [change for change in changes if not change.is_outside]
            )


def _only_pops(step: Step) -> bool:
    """Git drops such a stash only once it has applied it, maybe to another file or worktree."""
    actions, effects = set(_ACTION.findall(step.summary)), step.effects
    others = DISCARDING.intersection(effects.git) - {"stash"}
    # The pop itself counts as one write, to the whole tree.
    discards = others or len(effects.writes) > 1 or effects.may_write_more
    return bool(actions) and actions <= {"pop", "branch"} and not discards


class _Stash:
    """One that no step here made. Git keeps its commit for a while after the drop."""

    def __init__(self, records: Records, contents: Contents, drop: Step, commit: str) -> None:
        self._records, self._contents, self._drop, self._commit = records, contents, drop, commit
        self._root, self._path = records.checkout.root, records.checkout.path
        self._others = [each + parent for each in stashes(self._root) for parent in ("", "^3")]

    def losses(self) -> Iterator[Loss]:
        """Its third parent holds its untracked files."""
        for commits in ((f"{self._commit}^", self._commit), (f"{self._commit}^3",)):
            fields = split_paths(attempt_git(self._root, "diff-tree", *_OPTIONS, *commits).stdout)
            for line, path in zip(fields[::2], fields[1::2], strict=True):
                _, mode, base, blob, status = line.split()
                if int(mode, 8) == _SUBMODULE or is_cache(path):
                    continue
                if status == "D":
                    yield from self._lost_deletion(path, base)
                    continue
                try:
                    yield from self._loss(path, Version(int(mode, 8), blob), commits[-1])
                except CltreeError as error:
                    yield self._unsaved(path, str(error))

    def _lost_deletion(self, path: str, base: str) -> Iterator[Loss]:
        now, others = self._contents.on_disk(path), [(each, path) for each in self._others[::2]]
        if now.blob == base and len(committed_blobs(self._root, others)) == len(others):
            yield Loss.of_deletion(Change(path, ABSENT, now))

    def _loss(self, path: str, stashed: Version, commit: str) -> Iterator[Loss]:
        copies = self._copies(path)
        if stashed.blob in copies:
            return
        data = committed_content(self._path, path, commit) or b""
        base = committed_content(self._path, path, f"{self._commit}^")
        kept = list(map(self._contents.of, copies))
        if reason := why_not_to_save(self._root, path, len(data)):
            with suppress(OSError), open(os.path.join(self._root, path), "rb") as file:
                kept.append(file.read(2 * len(data)))
        if data in (base, *kept):
            return
        lines, deleted = list[int](), list[int]()
        if stat.S_ISREG(stashed.mode) and not is_binary(data):
            lines, deleted = self._lost_lines(path, data, base or b"", kept)
            if not (lines or deleted):
                return
        elif data == committed_content(self._path, path):
            return
        if reason:
            yield self._unsaved(path, reason)
            return
        left = ABSENT if base is None else self._contents.add(base, stashed)
        yield Loss(Change(path, self._contents.add(data, stashed), left), lines, deleted)

    def _copies(self, path: str) -> set[str]:
        """The file now, and since the drop: the stash may have been applied."""
        writes, drop = writes_of(self._records, path), self._drop
        later = [w for w in writes if (w.turn, w.step or 0) >= (drop.turn, drop.lead)]
        blobs = {blob for write in later for blob in write[:2]}
        if (now := self._contents.on_disk(path)) == ABSENT:  # And then moved.
            changes = self._records.changes(drop.turn)
            blobs |= {e.new.blob for e in changes if e.step == drop.lead and e.old == ABSENT}
        return {now.blob, *blobs} - {""}

    def _lost_lines(
        self, path: str, data: bytes, base: bytes, kept: list[bytes]
    ) -> tuple[list[int], list[int]]:
        """Those that it added, and those that it deleted, where no other version has done so."""
        added = missing(data, base).intersection(*(missing(data, copy) for copy in kept))
        deleted = missing(base, data).difference(*(missing(base, copy) for copy in kept or [b""]))
        for before, after in self._edits(path):
            added -= missing(before, after)
            deleted -= missing(after, before)
        commits = ["HEAD", *self._others, *self._commits_since(path)] if added or deleted else []
        for lines in committed_lines(self._root, [(each, path) for each in commits]).values():
            added -= (gists := set(map(gist, lines)))
            deleted &= gists
        new, old = split_lines(data), split_lines(base)
        found = differences(new, old)
        return (
            [at for ours, _ in found for at in ours if gist(new[at]) in added],
            [at for ours, was in found if not ours for at in was if gist(old[at]) in deleted],
        )

    def _edits(self, path: str) -> Iterator[tuple[bytes, bytes]]:
        """Claude's, since the stash was made. What it applied and then reworded is not lost."""
        steps = find_steps(self._records, "finished >= ?", self._made * 10**9)
        edits = {step.id for step in steps if step.is_edit}
        for write in writes_of(self._records, path):
            if write.step in edits:
                yield self._contents.of(write.old), self._contents.of(write.new)

    def _commits_since(self, path: str) -> list[str]:
        """On any branch, as the stash may have been committed there."""
        recent = f"-{_MOST_COMMITS}", f"--max-age={self._made}", "HEAD", "--branches"
        listing = "rev-list", *recent, f"^{self._commit}^", "--", f":(literal){path}"
        return attempt_git(self._root, *listing).stdout.decode().split()

    @cached_property
    def _made(self) -> int:
        return int(run_git(self._root, "rev-list", "-1", "--timestamp", self._commit).split()[0])

    def _unsaved(self, path: str, reason: str) -> Loss:
        reason = f"{reason}. Try git stash apply {self._commit[:12]}"
        return Loss(Change(path, Version(why_unsaved=reason), ABSENT))
