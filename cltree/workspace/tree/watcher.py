"""Tells which paths to look at again, through watchfiles.

An event is only a hint: the index looks at the disk to learn what happened.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Collection, Generator, Iterable
from typing import NamedTuple

from watchfiles import Change, watch

from cltree.workspace.tree.model import ROOT

Events = set[tuple[Change, str]]

_BARRIER_SECONDS = 0.1
_WINDOWS_DRIVES = ("9p", "drvfs", "virtiofs")
SMALL_GROUP = 256
MOST_GROUPS = 8  # Each takes one of the user's inotify instances, of which 128 is usual.


class WatchLostError(Exception):
    """Events were lost: everything must be watched and read again."""


class _Group(NamedTuple):
    folders: set[str]
    events: Generator[Events, None, None]


class Watcher:
    """Watches folders one by one, so that ignored ones cost nothing.

    watchfiles cannot add a folder to a running watch. New folders therefore get a group of their
    own, and groups are merged by starting the new one before the old ones are drained and closed.
    On macOS one recursive watch is cheaper than all that.
    """

    def __init__(self, root: str, *, recursive: bool = sys.platform == "darwin") -> None:
        self.unwatched: set[str] = set()
        """Folders that the caller has to poll."""
        self.was_refused = False
        self._prefix = os.path.join(root, "")
        self._recursive = recursive
        self._groups: list[_Group] = []
        self._events: Events = set()
        self._barriers = ""
        self._polls = _is_on_windows_drive(root)
        if told := os.environ.get("WATCHFILES_FORCE_POLLING"):
            self._polls = told.lower() not in ("false", "disable", "disabled")

    def watch_for_barriers(self, folder: str) -> None:
        """Before any other folder. Only inotify gives events in the order that they happened."""
        if sys.platform == "linux" and is_text(folder) and not self._polls:
            self._barriers = folder

    def pass_barrier(self) -> bool:
        """Whether every event up to now is known to have arrived."""
        if self.unwatched or not (self._barriers and self._groups):
            return False
        mark = os.path.join(self._barriers, os.urandom(8).hex())
        os.close(os.open(mark, os.O_CREAT | os.O_WRONLY, 0o600))
        os.unlink(mark)
        deadline = time.monotonic() + _BARRIER_SECONDS
        for group in self._groups:
            while not any(path == mark for _, path in self._drain(group)):
                if time.monotonic() > deadline:
                    return False
        return True

    def add(self, folders: Iterable[str], *, polled: Collection[str] = ()) -> None:
        """Watch these folders from now on, even if one has replaced another of its name."""
        new = set(folders).difference(polled)
        self.unwatched -= new  # In place, as the audit holds this set.
        self.unwatched.update(polled)
        if self._recursive:
            if ROOT in new:
                self._replace(0, {ROOT})
            if not self._groups:
                self.unwatched |= new
            return
        keep = len(self._groups) if len(self._groups) < MOST_GROUPS else 0
        while keep and len(self._groups[keep - 1].folders) < SMALL_GROUP:
            keep -= 1
        if not self._replace(keep, new.union(*(group.folders for group in self._groups[keep:]))):
            self.unwatched |= new

    def tidy(self, folders: Collection[str]) -> None:
        """Keep only these folders, in one group, if the groups have become many or stale."""
        self.unwatched -= {path for path in self.unwatched if path not in folders}
        watches = sum(len(group.folders) for group in self._groups)
        if not self.was_refused and (len(self._groups) > 2 or watches > len(folders) + SMALL_GROUP):
            self._replace(0, set(folders) - self.unwatched)

    def has_events(self) -> bool:
        for group in self._groups:
            self._drain(group)
        return bool(self._events)

    def take(self) -> dict[str, bool]:
        """The paths with events since the last call, each with whether it came or went."""
        self.has_events()
        events, self._events = self._events, set()
        paths: dict[str, bool] = {}
        for change, absolute in events:
            if (absolute + "/").startswith(self._prefix):
                path = absolute[len(self._prefix) :]
                paths[path] = paths.get(path, False) or change != Change.modified
        return paths

    def close(self) -> None:
        while self._groups:
            self._groups.pop().events.close()
        self.was_refused = False

    def _replace(self, keep: int, folders: set[str]) -> bool:
        started = self._start(folders)
        if started is None:
            self.was_refused = True
            return False
        old, self._groups[keep:] = self._groups[keep:], started
        for group in old:
            self._drain(group)
            group.events.close()
        return True

    def _start(self, folders: set[str]) -> list[_Group] | None:
        usable = self._usable(folders)
        while usable:
            events = watch(
                *(self._prefix + folder for folder in usable),
                *filter(os.path.isdir, [self._barriers]),
                watch_filter=None,
                recursive=self._recursive,
                ignore_permission_denied=False,
                force_polling=self._polls,  # Left to itself, it always polls under WSL.
                # Return at once: the worker does the waiting, so that it can answer requests.
                debounce=1,
                step=1,
                rust_timeout=1,
                yield_on_timeout=True,
            )
            try:
                self._events |= next(events)
            except OSError:
                # A folder vanished just now, or else the system's limit is reached.
                before, usable = usable, self._usable(usable)
                if usable == before:
                    return None
            except RuntimeError as error:
                if str(error).startswith("Error creating"):  # No inotify instance is left.
                    return None
                raise WatchLostError from error
            else:
                return [_Group(usable, events)]
        return []

    def _usable(self, folders: set[str]) -> set[str]:
        usable = {
            folder
            for folder in folders
            if is_text(self._prefix + folder) and os.access(self._prefix + folder, os.R_OK)
        }
        self.unwatched |= folders - usable
        return usable

    def _drain(self, group: _Group) -> Events:
        try:
            events = next(group.events)
        except (OSError, RuntimeError) as error:  # A name that is not UTF-8 does this.
            raise WatchLostError from error
        self._events |= {each for each in events if os.path.dirname(each[1]) != self._barriers}
        return events


def _is_on_windows_drive(root: str) -> bool:
    """Under WSL, what Windows programs write there sends no event. Its own disk sends them all."""
    if "microsoft" not in os.uname().release.lower():
        return False
    import psutil

    inside = os.path.join(root, "")
    kinds = {
        mount.mountpoint: mount.fstype
        for mount in psutil.disk_partitions(all=True)
        if inside.startswith(os.path.join(mount.mountpoint, ""))
    }
    return kinds.get(max(kinds, key=len, default="")) in _WINDOWS_DRIVES


def is_text(path: str) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        return False
    return True
