"""Moves the main checkout's branch so that, after a kill, the next command finishes or undoes it.

A landing holds its journal's lock, and the git that it starts inherits another. So whoever gets
the first knows that the landing is dead, and waits for the second before touching anything.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from cltree.conversations.landing.recovery import Move, index_lock, recover
from cltree.conversations.landing.result import Refusal
from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git, config_variables, failure_of
from cltree.core.lock import Lock, LockBusyError
from cltree.core.state import landings_folder, log, make_private, state_dir
from cltree.hub.git import Git
from cltree.hub.journal import Journal
from cltree.hub.place import HubPlace, commit_of
from cltree.hub.stored import describe, load, some_of, store
from cltree.workspace.registry import owner_of_hubs

_GIT_SECONDS, _WAIT_SECONDS = 3600, 10


def fast_forward(place: HubPlace, name: str, old: str, new: str) -> None:
    """All of it or, with an exception, none."""
    entry = _Entry(place.hubs_name)
    with entry.locked():
        if index_lock(place.top).exists():
            raise Refusal(f"another git command holds {index_lock(place.top)}")
        move = Move(str(place.top), place.hub_branch, name, old, new, time.time())
        entry.save(move)
        # Those options could turn this into another kind of merge, and a gc would keep the lock.
        settings = {f"branch.{move.branch}.mergeOptions": "", "maintenance.auto": "false"}
        variables = config_variables(settings.items(), os.environ)
        was_killed = True
        try:
            with entry.lock_for_git() as lock:
                done = attempt_git(
                    *(place.top, "merge", "-q", "--ff-only", "--no-overwrite-ignore"),
                    *("--no-autostash", new),
                    timeout=_GIT_SECONDS,
                    environment=variables | {"GIT_REFLOG_ACTION": move.reflog_action},
                    pass_fds=(lock,),
                    trusted=True,
                )
            was_killed = done.returncode < 0
        finally:
            move.is_undoing = True  # What git refused, or was told to stop, is not to be finished.
            entry.settle(move, was_killed=was_killed)
        if not move.has_landed(Git(place.top, Journal())):
            lines = os.fsdecode(done.stderr).split("\n")
            files = some_of([line[1:] for line in lines if line.startswith("\t")])
            raise Refusal(f"{failure_of('merge', done)} {files}".rstrip())


def mend_landings() -> Iterator[str]:
    """Gives a line for each that was cut short."""
    with suppress(FileNotFoundError):
        for name in os.listdir(landings_folder()):
            try:
                yield from _Entry(name).mend()
            except LockBusyError:  # It is alive; this may be one of its git hooks.
                continue
            except (CltreeError, OSError) as error:
                yield f"an interrupted landing is not mended yet: {describe(error)}"
    with suppress(OSError):
        os.rmdir(landings_folder())


def require_none(place: HubPlace) -> list[str]:
    """Mend this checkout's last landing, or raise."""
    entry = _Entry(place.hubs_name)
    return entry.mend(float("inf")) if entry.folder.exists() else []


class _Entry:
    def __init__(self, hubs_name: str) -> None:
        self._name, self.folder = hubs_name, Path(landings_folder(), hubs_name)
        self._path = self.folder / "journal.json"

    def locked(self, timeout: float = float("inf")) -> Lock:
        make_private(folder := os.path.join(state_dir(), "hubs", self._name, "landing"))
        return Lock(os.path.join(folder, "journal.lock"), timeout=timeout)

    def lock_for_git(self, timeout: float = 0) -> Lock:
        """It goes with the journal, so a server that a git hook starts holds up no later one."""
        return Lock(self.folder / "git.lock", timeout=timeout)

    def save(self, move: Move) -> None:
        while True:
            with suppress(FileNotFoundError):  # Another command has just removed the empty parent.
                make_private(str(self.folder))
                break
        store(self._path, asdict(move))

    def mend(self, timeout: float = 0) -> list[str]:
        with self.locked(timeout):
            try:
                move = Move(**load(self._path) or {})
            except TypeError:  # Without a whole journal, git had not started.
                self._clear()
                return []
            move.top = owner_of_hubs(self._name) or move.top
            if not os.path.lexists(os.path.join(move.top, ".git")):
                self._clear()
                return [f"the landing of {move.name} was interrupted, and {move.top} is gone"]
            self._wait_for_git(move)
            log(message := self.settle(move, was_killed=True))
            return [message]

    def _wait_for_git(self, move: Move) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            with suppress(LockBusyError), self.lock_for_git(0.2):
                return
            if commit_of(Path(move.top), f"refs/heads/{move.branch}") != move.old:
                return  # Only its hooks are left.
            if time.monotonic() > deadline:
                raise CltreeError(f"its git is still running in {move.top}")

    def settle(self, move: Move, *, was_killed: bool) -> str:
        (self.folder / "git.lock").unlink(missing_ok=True)
        with self.lock_for_git() as lock:
            git = Git(Path(move.top), Journal(), lock=(lock,))
            message = recover(git, move, lambda: self.save(move), was_killed=was_killed)
        self._clear()
        return message

    def _clear(self) -> None:
        self._path.unlink(missing_ok=True)
        for path in self.folder.glob("*"):
            path.unlink()
        with suppress(OSError):
            self.folder.rmdir()
            self.folder.parent.rmdir()
