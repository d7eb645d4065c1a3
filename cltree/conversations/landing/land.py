"""One landing, from the lock to the moved branch."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cltree.conversations.landing import journal, sides
from cltree.conversations.landing.result import Refusal, Result
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.secrets import mask_tokens
from cltree.core.wording import counted
from cltree.hub.api import masked_end
from cltree.hub.commits import SUBMODULE, ConflictError, TreeEntryChange, changes_between
from cltree.hub.git import FROM_THE_PROJECT, Git
from cltree.hub.journal import Journal
from cltree.hub.place import digest
from cltree.hub.remote import FETCH, LOCAL_TRANSPORT
from cltree.hub.run import run_in_hub
from cltree.hub.stored import describe, some_of
from cltree.hub.sync import Incoming, SyncOptions, sync
from cltree.hub.work import differences
from cltree.turns.recording.recorder import scanning
from cltree.workspace.checkout import Checkout

Progress = Callable[[str], object]
_STYLING = re.compile(r"\x1b\[[\d;]*[mK]")


class Request(NamedTuple):
    check: str
    """Empty to land without one."""
    is_committed_only: bool = False
    """Whether the user knows that uncommitted work stays behind."""


def land(project: Checkout, listed: Listed, request: Request, on_progress: Progress) -> Result:
    """An expected failure is in the result, not raised."""
    result = Result(listed.name, check=request.check or None)
    try:
        _Landing(project, listed, request, result, on_progress).run()
    except (CltreeError, OSError) as error:
        result.error = mask_tokens(describe(error))
        if isinstance(error, ConflictError):
            result.status, result.conflicts = "conflict", error.paths
        elif isinstance(error, Refusal):
            result.status = error.status
    return result


class _Landing:
    def __init__(
        self, project: Checkout, listed: Listed, request: Request, result: Result, say: Progress
    ) -> None:
        self.listed, self.request, self.result, self.say = listed, request, result, say
        self.place = sides.landing_place(project)
        self.main = Git(self.place.top, Journal())
        self.worktree = sides.worktree_of(self.place.top, listed)
        result.worktree = str(self.worktree) if self.worktree else None

    def run(self) -> None:
        self.place.prepare()
        lock = self.place.folder / "landing.lock"
        with Lock(lock, on_wait=lambda: self.say("waiting for another landing")):
            self.result.warnings += journal.require_none(self.place)
            tips = self._start()
            if not self.result.commits:
                self.result.status = "nothing"
                return
            self.say(f"merging {counted(self.result.commits, 'commit')} with {tips.onto}")
            new = self.result.new_sha = self._merge(tips)
            hub = Git(self.place.clone, Journal(), is_hub=True)
            changes = changes_between(hub, tips.old, new)
            self._require_room(changes)  # Now too, as the check may take long.
            if self.request.check:
                self._check(hub, tips)
            self.say(f"moving {tips.onto}")
            self._move(tips, new, changes)

    def _start(self) -> sides.Tips:
        result, tips = self.result, sides.read_tips(self.place.top, self.worktree, self.listed)
        result.onto, result.old_sha, result.branch = tips.onto, tips.old, tips.branch or None
        self.place = replace(self.place, branch=tips.onto)
        result.commits = int(self.main.text("rev-list", "--count", tips.theirs, f"^{tips.old}"))
        self._look_at_worktree()
        if result.uncommitted and not (self.request.is_committed_only and result.commits):
            raise Refusal(f"it has uncommitted work: {some_of(result.uncommitted)}", "uncommitted")
        if not self.main.merge_base(tips.old, tips.theirs):
            raise Refusal(f"it has no commit in common with {tips.onto}")
        return tips

    def _look_at_worktree(self) -> None:
        if self.worktree and self.worktree.is_dir():
            self.result.uncommitted = sides.uncommitted(self.worktree)
            self.result.ignored = sides.ignored(self.worktree)

    def _merge(self, tips: sides.Tips) -> str:
        what = f"branch '{tips.branch}'" if tips.branch else f"commit '{tips.theirs}'"
        folder = self.worktree or self.place.top
        incoming = Incoming(tips.theirs, tips.onto, f"Merge {what}", folder)
        # What an earlier check left there must not be part of this one.
        synced, failure = sync(self.place, SyncOptions(force=True, incoming=incoming))
        if failure:
            raise failure
        if synced.local_head_sha != tips.old:
            raise Refusal(f"{tips.onto} has just moved; land again")
        return str(synced.hub_head_sha)

    def _require_room(self, changes: list[TreeEntryChange]) -> None:
        result = self.result
        result.main_uncommitted = sides.uncommitted(self.place.top)
        result.in_the_way = sides.overlapping(self.main, changes, result.main_uncommitted)
        if result.in_the_way:
            files = some_of(result.in_the_way)
            cause = f"it would overwrite uncommitted or ignored files in the main checkout: {files}"
            raise Refusal(cause, "uncommitted")

    def _check(self, hub: Git, tips: sides.Tips) -> None:
        result = self.result
        log = result.log_path = str(self.place.folder / f"check-{digest(self.listed.id)}.log")
        self.say("running the check")
        command = ["sh", "-c", self.request.check]
        outcome = run_in_hub(self.place, command, None, log=log, worktree=self.worktree)
        result.check_status = outcome.status
        if outcome.status:
            # Colours would be shown as escapes, and could divide a token.
            result.output = mask_tokens(_STYLING.sub("", masked_end(log)).replace("\r\n", "\n"))
            cause = f"the check failed with status {outcome.status} on its merge with {tips.onto}"
            raise Refusal(cause, "failed")
        result.checked = True
        if edited := [each.path for each in differences(hub) if not each.is_untracked]:
            result.warnings.append(f"the check changed {some_of(edited)}; that does not land")

    def _move(self, tips: sides.Tips, new: str, changes: list[TreeEntryChange]) -> None:
        if new != tips.theirs:
            self.main.having(LOCAL_TRANSPORT).run(
                *FETCH, FROM_THE_PROJECT, "--", str(self.place.clone), new
            )
        self._snapshot()
        self._look_at_worktree()
        self._require_room(changes)
        if (now := sides.read_tips(self.place.top, self.worktree, self.listed)) != tips:
            moved = tips.onto if now[:2] != tips[:2] else tips.branch or "its HEAD"
            raise Refusal(f"{moved} has moved since the merge was made; land again")
        journal.fast_forward(self.place, self.listed.name, tips.old, new)
        self.result.status = "landed"
        if inner := [change.path for change in changes if change.mode == SUBMODULE]:
            self.result.warnings.append(f"run git submodule update for {some_of(inner)}")

    def _snapshot(self) -> None:
        """An open turn then has what came before apart from what git brings."""
        checkout = Checkout(self.place.project)
        if checkout.path.is_dir() and not checkout.why_turns_are_off:
            checkout.register()
            with scanning(checkout):
                pass
