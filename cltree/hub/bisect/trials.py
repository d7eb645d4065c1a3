"""Runs a command in the states that the search asks for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.state import make_private
from cltree.core.wording import counted
from cltree.hub.bisect.finding import Finding, culprit_of
from cltree.hub.bisect.scratch import Scratch
from cltree.hub.bisect.search import most_runs, search
from cltree.hub.bisect.timeline import Timeline
from cltree.hub.clone import delete
from cltree.hub.running import prepare, run_isolated
from cltree.hub.stored import describe, load, some_of
from cltree.workspace.checkout import Checkout

Tell = Callable[[str], object]
_SKIP, _INTERRUPTED = 125, (129, 130, 137, 143)


def home_of(checkout: Checkout) -> Path:
    return Path(os.path.realpath(checkout.state_folder), "bisect")


def bisect(
    checkout: Checkout, command: Sequence[str], below: Path, setup: str | None, tell: Tell
) -> Finding:
    """The command starts in the folder `below` the root. Without a culprit, it raises."""
    if checkout.why_turns_are_off or not checkout.is_known:
        raise CltreeError(checkout.why_turns_are_off or f"no turns in {checkout.root}")
    home = home_of(checkout)
    try:
        make_private(str(home))
        with Lock(home / "lock", timeout=0, busy="another bisect is under way in this project"):
            timeline, scratch = Timeline(checkout), Scratch(checkout, home / "hub")
            if not timeline.links:
                raise CltreeError("no saved file has changed since the first turn began")
            with scratch.opened(timeline.present):
                return _Trials(checkout, timeline, scratch, command, below, setup, tell).find()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(describe(error)) from None


class _Trials:
    def __init__(
        self,
        checkout: Checkout,
        timeline: Timeline,
        scratch: Scratch,
        command: Sequence[str],
        below: Path,
        setup: str | None,
        tell: Tell,
    ) -> None:
        self._checkout, self._timeline, self._scratch = checkout, timeline, scratch
        self._setup, self._tell = setup, tell
        self._command = list(command)
        if below.parts:
            self._command[:0] = ["sh", "-c", 'cd "$0" && exec "$@"', f"./{below}"]
        self._present, self._runs = len(timeline.links), 0
        self._logs, self._state = (home_of(checkout) / name for name in ("logs", "hub/setup"))

    def find(self) -> Finding:
        delete(self._logs)
        self._logs.mkdir()
        passes = self._passes(self._present)
        included = (load(self._state / "included.json") or {}).get("files", {})
        if borrowed := sorted({*self._scratch.borrowed, *included} - {*self._timeline.ignored}):
            self._tell(f"not saved, so taken from the working copy: {some_of(borrowed)}")
        see = f"see {self._log(self._present)}"
        if passes:
            raise CltreeError(f"the command passes in a copy of the present files; {see}")
        if passes is None:
            raise CltreeError(f"the command skips the present files, with status {_SKIP}; {see}")
        if not (bounds := search(self._present, self._passes)):
            tried = f"{self._runs} of {self._present + 1} tried"
            has_setup = (self._state / "setup.log").exists()
            doubt = "" if has_setup else "; the copy may need a setup command"
            raise CltreeError(f"no state passes: {tried}{doubt}; {see}")
        links = self._timeline.links[slice(*bounds)]
        if len(links) > 1:
            ends = (culprit_of(self._checkout, link).name for link in (links[0], links[-1]))
            among = f"{counted(len(links), 'change')}, from {' to '.join(ends)}"
            raise CltreeError(f"skipped states leave {among}")
        return Finding(
            culprit_of(self._checkout, links[0]), self._runs, self._log(bounds[1]), borrowed
        )

    def _log(self, state: int) -> str:
        return str(self._logs / f"{state}.log")

    def _passes(self, state: int) -> bool | None:
        timeline, project, folder = self._timeline, self._checkout.root, str(self._scratch.folder)
        self._runs += 1
        most = max(most_runs(self._present), self._runs)
        when = f"{counted(self._present - state, 'change')} ago" if state < self._present else "now"
        self._tell(f"run {self._runs} of up to {most}: {when}")
        files = timeline.files_at(state)
        # `prepare` would replace an older version of a file that .worktreeinclude lists.
        self._scratch.move_to(timeline.tree, files | timeline.ignored)
        try:
            prepare(project, folder, self._setup, str(self._state))
        except CltreeError as error:
            if state == self._present:
                raise
            self._tell(f"skipped: {error}")
            return None
        if timeline.ignored:
            self._scratch.move_to(timeline.tree, files, is_set_up=True)
        self._scratch.products.expect()
        try:
            status = run_isolated(project, folder, self._command, self._log(state))
        except CltreeError as error:
            if state == self._present:
                raise
            Path(self._log(state)).write_text(f"{error}\n")
            return False  # The program was missing then, or could not be run.
        if status in _INTERRUPTED:
            raise CltreeError(f"the command was interrupted, with status {status}")
        return None if status == _SKIP else status == 0
