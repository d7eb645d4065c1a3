"""What the app needs from the hub. These raise only CltreeError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.secrets import mask_tokens
from cltree.core.wording import tell
from cltree.hub import locks
from cltree.hub.clone import read_marker
from cltree.hub.place import HubPlace, commit_of, locate
from cltree.hub.result import load_result
from cltree.hub.run import run_in_hub
from cltree.hub.running import end_of
from cltree.hub.stored import describe, some_of
from cltree.hub.sync import SyncOptions, sync
from cltree.hub.work import HubHoldsWorkError
from cltree.settings.user import load_settings

_OUTPUT_CHARACTERS = 8000
_OPENED_AS_IT_IS = (locks.HubInUseError, HubHoldsWorkError)


def sync_for_use(root: Path) -> Path:
    """Sync, and return the folder in the hub that corresponds to the root."""
    result, failure = sync(root, SyncOptions(passing=_OPENED_AS_IT_IS))
    if isinstance(failure, _OPENED_AS_IT_IS):
        tell(f"warning: opening the hub without a sync: {failure}")
    elif failure:
        raise CltreeError(result.error)
    return locate(root).project_in_hub()


def sync_for_app(root: Path) -> str:
    """Sync, and return what the user should know, if anything."""
    result, _ = sync(root, SyncOptions())
    return result.error or next(iter(result.warnings), "")


class Checked(NamedTuple):
    command: str
    verdict: str
    output: str
    hub_head_sha: str | None = None


def check_for_app(root: Path) -> Checked:
    """Run the saved check. Whatever keeps it from running leaves the verdict unknown."""
    place = locate(root)
    if not (command := load_settings().commands_for(str(place.project)).check):
        raise CltreeError(f'no check is saved; set check in [projects."{place.project}"]')
    log = str(place.folder / "check.log")
    try:
        outcome = run_in_hub(place, ["sh", "-c", command], SyncOptions(), log=log)
    except (CltreeError, OSError) as error:
        return Checked(command, "unknown", describe(error))
    output = f"{masked_end(log)}\n{outcome.summary}; the output is in {log}".lstrip("\n")
    return Checked(command, "failed" if outcome.status else "passed", output, outcome.hub_head_sha)


def masked_end(log: str) -> str:
    """It is masked before it is cut, as half a token would pass."""
    return mask_tokens(end_of(log, 2 * _OUTPUT_CHARACTERS))[-_OUTPUT_CHARACTERS:].strip("\n")


def standing_and_head(root: Path) -> tuple[str, str | None]:
    with suppress(CltreeError, OSError):
        if result := load_result((place := locate(root)).result_path):
            return standing_at(place), result.hub_head_sha
    return standing(root), None


@contextmanager
def using(root: Path) -> Iterator[object]:
    """While this is held, sync and remove refuse. The root is the project's or its hub's."""
    place = locate(root)
    place.require_hub()
    with locks.shared(place):
        yield place


def standing(root: Path) -> str:
    """How the hub stands, in a few words; nothing without one. Offline, and creates nothing."""
    try:
        place = locate(root)
    except CltreeError:
        return ""
    try:
        return standing_at(place)
    except (CltreeError, OSError):
        return "failed"


def standing_at(place: HubPlace) -> str:
    if not (result := load_result(place.result_path)):
        return "behind" if place.clone.is_dir() else ""
    if result.status == "conflict":
        return f"conflict: {some_of(result.conflicts)}"
    if result.status != "ok":
        return "failed"
    if not place.clone.is_dir():
        return ""
    if not (marker := read_marker(place.clone)) or marker.moving:
        return "failed"
    if commit_of(place.top, place.source_ref) != result.local_head_sha:
        return "behind"
    # The user's own fetch may have brought commits that the hub has not seen.
    tracked = result.remote_tracking_ref and commit_of(place.top, result.remote_tracking_ref)
    if tracked and result.remote_head_sha and tracked != result.remote_head_sha:
        hub = {"GIT_DIR": str(place.clone / ".git")}
        asked = ("rev-parse", "-q", "--verify", f"{tracked}^{{commit}}")
        if not run_git(place.clone, *asked, accept=(0, 1), environment=hub):
            return "behind"
    return "in step"
