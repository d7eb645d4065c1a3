"""``hub run``: bring the hub up to date, set it up, and run a command there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.wording import tell
from cltree.hub import leftovers, locks
from cltree.hub.clone import read_marker
from cltree.hub.git import Git
from cltree.hub.included import fingerprint
from cltree.hub.journal import Journal
from cltree.hub.place import HubPlace, commit_of
from cltree.hub.result import Result, load_result
from cltree.hub.running import Interrupted, prepare, run_isolated
from cltree.hub.stored import some_of
from cltree.hub.submodules import astray
from cltree.hub.sync import SyncOptions, sync
from cltree.hub.work import HubHoldsWorkError, differences


class Outcome(NamedTuple):
    status: int
    summary: str
    """It names the commits."""
    hub_head_sha: str | None


def run_in_hub(
    place: HubPlace,
    command: Sequence[str],
    syncing: SyncOptions | None,
    setup: str | None = None,
    log: str | None = None,
    worktree: Path | None = None,
) -> Outcome:
    """Without options for a sync, the hub is used as it is.

    Paths into the `worktree` lead to the hub, as those into the main checkout do.
    """
    synced = _synced(place, syncing) if syncing else None
    if not place.result_path.exists():
        place.require_hub()
    with locks.shared(place):
        result, hub = _whole(place, synced), Git(place.clone, Journal(), is_hub=True)
        if paths := astray(hub):
            raise CltreeError(f"a submodule is not at its commit in the hub: {some_of(paths)}")
        tested = _commits(result) if synced else _as_it_is(place, hub, result)
        project, folder = str((worktree or place.top) / place.below), str(place.project_in_hub())
        with leftovers.recording(place) as start:
            _set_up(place, hub, setup, start)
            try:
                status = run_isolated(project, folder, command, log)
                ending = f"failed with status {status}" if status else "passed"
            except Interrupted as interruption:
                status, ending = interruption.status, "interrupted"
    return Outcome(status, f"{ending} on {tested}", result.hub_head_sha)


def _synced(place: HubPlace, options: SyncOptions) -> Result:
    passing = (locks.HubInUseError, HubHoldsWorkError)
    result, failure = sync(place, replace(options, passing=passing, is_for_a_run=True))
    if failure:
        hint = "; --no-sync runs the hub as it is" * isinstance(failure, passing)
        raise CltreeError(f"nothing was run: {result.error}{hint}")
    return result


def _whole(place: HubPlace, synced: Result | None) -> Result:
    result, marker = synced or load_result(place.result_path), read_marker(place.clone)
    if result and result.status != "ok":
        raise CltreeError(f"the last sync was not ok: {result.error}")
    if not result or not marker or marker.moving:
        raise CltreeError("the hub is not whole; run cltree hub sync")
    if synced and marker.head != synced.hub_head_sha:
        raise CltreeError("nothing was run: another sync has just moved the hub")
    return result


def _set_up(place: HubPlace, hub: Git, setup: str | None, start: int) -> None:
    state = place.clone / ".git" / "cltree"
    records = (state / "setup.json", state / "included.json")
    with Lock(place.folder / "setup.lock", on_wait=lambda: tell("waiting for another setup")):
        before = list(map(fingerprint, records))
        prepare(str(place.project), str(place.project_in_hub()), setup, str(state))
        if before != list(map(fingerprint, records)):
            leftovers.keep_in_place(hub, start)


def _commits(result: Result) -> str:
    yours = f"your {str(result.local_head_sha)[:7]}"
    if not result.remote_head_sha:
        return f"{yours} alone"
    name = Path(str(result.remote_tracking_ref)).parts[2:]
    return f"{yours} with {'/'.join(name)} at {result.remote_head_sha[:7]}"


def _as_it_is(place: HubPlace, hub: Git, result: Result) -> str:
    text = f"the hub as it is, at {str(hub.commit('HEAD'))[:7]}; last synced: {_commits(result)}"
    if (local := commit_of(place.top, place.source_ref)) != result.local_head_sha:
        text += f"; you are at {str(local)[:7]}"
    if any(not each.is_untracked for each in differences(hub)):
        text += "; it has uncommitted changes"
    return text
