"""Brings the hub's own commits to the user, and removes a hub that holds none."""

from __future__ import annotations

import os
import re
from itertools import count

from cltree.core.errors import CltreeError
from cltree.hub import clone, files, locks, work
from cltree.hub.git import Git
from cltree.hub.journal import Journal
from cltree.hub.place import HubPlace
from cltree.hub.remote import FETCH, LOCAL_TRANSPORT, lend_settings
from cltree.hub.result import load_result
from cltree.hub.stored import some_of

_NOT_IN_A_BRANCH = re.compile(r"[\x00-\x20\x7f/~^:?*\[\\]|\.\.+|@\{")


def pull(place: HubPlace) -> dict[str, str]:
    """Make a branch for each line of work that the user lacks. Returns their commits, by name."""
    place.require_hub()
    with locks.syncing(place):
        if not (marker := clone.read_marker(place.clone)):
            raise CltreeError(f"{place.clone} has lost its repository; run cltree hub sync")
        source, hub = _repositories(place)
        branches = {}
        tips = work.unsaved_tips(source, hub, marker, ["refs/heads"], everywhere=True)
        for commit, name in tips.items():
            branch = _free_name(source, f"hub-{_NOT_IN_A_BRANCH.sub('-', name)}-{commit[:7]}")
            shallow = ["--update-shallow"] * source.is_shallow()
            source.having(LOCAL_TRANSPORT).run(
                *FETCH, *shallow, "--", str(place.clone), f"{commit}:refs/heads/{branch}"
            )
            if source.commit(f"refs/heads/{branch}") != commit:
                raise CltreeError(f"commit {commit[:7]} did not reach {place.top}")
            branches[branch] = commit
        if paths := work.uncommitted(hub, marker) + work.in_other_checkouts(hub):
            hub.journal.warn(f"uncommitted work stays in the hub: {some_of(paths)}")
        return branches


def remove(place: HubPlace, *, force: bool) -> None:
    place.require_hub()
    with locks.syncing(place), locks.alone(place):
        load_result(place.result_path)  # A newer format is refused before anything changes.
        marker = clone.read_marker(place.clone)
        if not force:
            if not marker:
                raise CltreeError(
                    f"{place.clone} has lost its repository and may hold work; see --force"
                )
            source, hub = _repositories(place)
            if marker.moving:
                clone.clear_stale_locks(place.clone)
                files.move_back(hub, marker)
            refs = ["refs/heads", "refs/tags", "refs/stash"]
            own = work.own_work(source, hub, marker, refs)
            if own := own + work.hidden_from_status(hub) + work.in_other_checkouts(hub):
                raise work.HubHoldsWorkError(own)
        clone.delete(place.scratch)
        os.rename(place.clone, place.scratch)
        for name in ("result.json", "snapshot.json"):
            (place.folder / name).unlink(missing_ok=True)
        clone.delete(place.scratch)
        clone.delete(place.folder / "logs")


def _repositories(place: HubPlace) -> tuple[Git, Git]:
    journal = Journal()
    journal.open(place.folder / "logs")
    source, hub = Git(place.top, journal), Git(place.clone, journal, is_hub=True)
    # Without the user's filters, a file that went through one would look edited.
    settings = source.configuration()
    hub = hub.having([work.UNCACHED])
    return source.without_hooks(settings), lend_settings(hub, settings, None)


def _free_name(source: Git, wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not source.commit(f"refs/heads/{name}"))
