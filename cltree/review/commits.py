"""A commit that the user makes accepts what it contains. One that Claude makes does not."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.review.baselines import Baseline
from cltree.review.contents import Contents, git_mode
from cltree.review.edits import applied, present_in
from cltree.turns.git_changes import files_crossed
from cltree.turns.model import Version
from cltree.turns.records import Records
from cltree.turns.reflogs import Move, marks_of, moves_between
from cltree.turns.steps import RUNNING, find_steps
from cltree.workspace.committed import as_git_compares, committed_content

_FILE_MODES = {0o100644, 0o100755}


class UserCommits:
    """Those since review last looked."""

    def __init__(self, records: Records, contents: Contents) -> None:
        self._checkout, self._contents = records.checkout, contents
        root, run = records.checkout.root, records.database.run
        row = run(
            "SELECT reviewed_head FROM checkouts WHERE id = ?", records.checkout.id
        ).fetchone()
        is_watching = run(f"SELECT 1 FROM baselines WHERE {records.own}").fetchone()
        self._earlier = json.loads(row[0]) if row and row[0] and is_watching else {}
        oldest = f"SELECT min(since) FROM changes WHERE {records.own} AND is_new AND seen AND"
        (since,) = run(f"{oldest} author IN ('claude', 'unsure')").fetchone()
        # Whose a commit is shows only once the command that may have made it has ended.
        is_early = any(s.effects.may_write_more for s in find_steps(records, "state = ?", RUNNING))
        self._marks = self._earlier if is_early and self._earlier else marks_of(root, ())
        self.has_moved = self._marks != self._earlier
        self._moves: list[Move] = []
        if self.has_moved and (self._earlier or since is not None) and not is_early:
            self._moves = moves_between(root, self._earlier, self._marks, since or 0).get("", [])
        turns = records.with_commits() if self._moves else []
        self._claudes = {commit for turn in turns for commit, _ in turn.details["commits"]}

    def note_seen(self, records: Records) -> None:
        statement = "UPDATE checkouts SET reviewed_head = ? WHERE id = ?"
        records.database.run(statement, json.dumps(self._marks), records.checkout.id)

    def accepted(self, files: Mapping[str, Baseline]) -> Iterator[Baseline]:
        """The caller puts each into `files` before it asks for the next."""
        for move in self._moves if files else ():
            if move.is_written is not False and move.new not in self._claudes:
                for path, old, new in files_crossed(self._checkout.root, move):
                    with suppress(CltreeError):
                        if entry := files.get(path):
                            yield self._with_modes(self._after(entry, move, old, new), entry, move)
        if self._moves and (done := [each for each in files.values() if not each.is_pending]):
            with suppress(CltreeError):
                uncommitted = self._uncommitted()
                yield from (
                    e._replace(original=e.version) for e in done if e.path not in uncommitted
                )

    def _after(self, entry: Baseline, move: Move, old_blob: str, new_blob: str) -> Baseline:
        original, version, latest = entry[2:5]
        is_all = new_blob == latest.blob and old_blob in (original.blob, version.blob)
        if is_all or latest.why_unsaved or version.why_unsaved:
            return entry._replace(original=latest, version=latest)
        data, root = self._contents.of(latest), self._checkout.path
        before, after = (
            as_git_compares(root, entry.path, content, data) if content else content
            for content in (committed_content(root, entry.path, c) if c else None for c in move[:2])
        )
        moved = self._with_those_in(version, latest, before, after)
        original = self._with_those_in(original, version, None, after)
        return entry._replace(
            original=self._contents.carried(version, moved, original), version=moved
        )

    def _with_modes(self, after: Baseline, before: Baseline, move: Move) -> Baseline:
        """A commit may have a file's lines and not its mode."""
        if len({git_mode(each) for each in before[2:5]} & _FILE_MODES) < len(_FILE_MODES):
            return after
        asked = "--literal-pathspecs", "ls-tree", move.new, "--", before.path
        mode = int(run_git(self._checkout.root, *asked)[:6] or b"0", 8)
        original, version = (
            now._replace(mode=before.latest.mode if mode == git_mode(before.latest) else was.mode)
            if now.blob and was.blob
            else now
            for now, was in zip(after[2:4], before[2:4], strict=True)
        )
        return after._replace(original=original, version=version)

    def _with_those_in(
        self, old: Version, new: Version, before: bytes | None, after: bytes | None
    ) -> Version:
        """`old`, with the changes that a commit has and its parent lacks."""
        diff = self._contents.diff(old, new)
        if not (diff and old.blob and new.blob and after is not None):
            is_held = after == (self._contents.of(new) if new.blob else None)
            return (
                new if is_held else old if old.blob or not after else self._contents.add(after, new)
            )
        held = set(present_in(diff, after)) - set(present_in(diff, before) if before else ())
        return self._contents.add(applied(diff, held), old if diff.differences else new)

    def _uncommitted(self) -> set[str]:
        root = self._checkout.root
        changed = run_git(root, "diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD")
        untracked = run_git(root, "ls-files", "-z", "--others", "--exclude-standard")
        return set(split_paths(changed + untracked))
