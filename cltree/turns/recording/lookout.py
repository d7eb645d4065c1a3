"""Watches the files while a call waits or runs, as no hook fires then.

Without that, a command that writes a file would own what the user had just saved in it.
"""

from __future__ import annotations

import os
import re
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import count

import psutil

from cltree.claude.call_outcome import has_run
from cltree.claude.shell.model import LATE
from cltree.turns.recording.recorder import look_now
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.snapshots.snapshot import current_notes
from cltree.turns.staging import index_stamp, newly_staged, staged_now
from cltree.turns.steps import FOR_EVER, RUNNING, Step, find_steps, save_step
from cltree.workspace.checkout import Checkout
from cltree.workspace.tree.model import ROOT

_TICK_SECONDS, _TICKS_TO_A_CHECK = 0.1, 10
_TRANSCRIPT_SECONDS = 0.5
"""It is written up to this late."""
_ALLOWANCE_BYTES, _MOST_LOOKS = 10_000_000, 200
_BOOT_TIME_SECONDS = 1
"""Linux counts a process's age from the boot, whose time it gives in whole seconds."""
_UNFINISHED = f"id = ? AND call = ? AND finished = {FOR_EVER}"
_MOST_FILES, _MOMENTS_KEPT, _APART_NS = 1000, 4, 10**9


def keep_saves(checkout: Checkout, asking: Collection[int]) -> None:
    """Records each save, and what is staged, until the dialog of these steps is answered."""
    watch, has_new_folders = _Watch(checkout), True  # A save in one may have come before its watch.
    stamp, spent = index_stamp(checkout.root), Counter[str]()
    for tick in count():
        if stamp != (stamp := index_stamp(checkout.root)) or not tick:
            _keep_staged(checkout, asking)
        is_check = not tick % _TICKS_TO_A_CHECK
        paths = [*watch.take(), *[ROOT] * (is_check and watch.is_partial)]
        is_due = _is_worth_a_look(checkout, paths, spent) or has_new_folders
        if is_due:
            watch.add(_folders(checkout))
        if (is_due or is_check) and not _is_waiting(checkout, asking, is_exact=is_due):
            return
        began = time.monotonic()
        if is_due:
            look_now(checkout)
            has_new_folders = watch.add(_folders(checkout))
        time.sleep(max(_TICK_SECONDS, 3 * (time.monotonic() - began)))  # Leave hooks the lock.


def note_moments(checkout: Checkout, step: Step) -> None:
    """Notes when the files that it writes late are changed, until it ends.

    It keeps no versions, which may be half written or, as in a test of a fix, soon taken back.
    """
    late, prefix = step.effects.late_writes[:_MOST_FILES], os.path.join(checkout.root, "")
    tops = tuple(os.path.join(path, "") for path in late if os.path.isdir(path))
    moments: dict[str, list[int]] = {}
    watch: _Watch | None = None
    for tick in count():
        seen = {*late, *(prefix + path for path in watch.take())} if watch else late
        is_news = sum(_add_moment(step, moments, path) for path in seen) > 0
        if is_news or not tick % _TICKS_TO_A_CHECK:
            with open_records(checkout, writes=is_news) as records:
                if not (found := find_steps(records, _UNFINISHED, step.id, step.call)):
                    return
                if is_news:
                    found[0].details["moments"] = moments
                    save_step(records, found[0])
        if tops and tick == _TICKS_TO_A_CHECK:  # Most formatters are done by then.
            watch = _Watch(checkout)
            watch.add(each for each in _folders(checkout) if f"{prefix}{each}/".startswith(tops))
        time.sleep(_TICK_SECONDS)


def _is_worth_a_look(checkout: Checkout, paths: Iterable[str], spent: Counter[str]) -> bool:
    """Each look stores a copy, and a log changes all the time. So a file has an allowance."""
    wanted = [path for path in paths if spent[path] < _ALLOWANCE_BYTES]
    for path in wanted:
        with suppress(OSError):
            if stat.S_ISREG((status := os.lstat(os.path.join(checkout.root, path))).st_mode):
                spent[path] += max(status.st_size, _ALLOWANCE_BYTES // _MOST_LOOKS)
    return bool(wanted)


def _keep_staged(checkout: Checkout, asking: Collection[int]) -> None:
    entries = staged_now(checkout)
    with open_records(checkout) as records:
        known = [step.details.get("was_staged") for step in _running(records, asking)]
    if all(each is None or not newly_staged(each, entries) for each in known):
        return
    time.sleep(_TRANSCRIPT_SECONDS)  # It may be the command's own doing.
    if _is_waiting(checkout, asking, is_exact=True):
        with open_records(checkout, writes=True) as records:
            for step in (
                each for each in _running(records, asking) if "was_staged" in each.details
            ):
                step.details["was_staged"] = entries
                save_step(records, step)


def _add_moment(step: Step, moments: dict[str, list[int]], path: str) -> bool:
    """An empty file holds no save. A redirection leaves one so until its program is done."""
    with suppress(OSError):
        status, earlier = os.lstat(path), moments.get(path, [])
        is_new = status.st_ctime_ns > (earlier[-1] + _APART_NS if earlier else step.announced)
        is_wanted = status.st_size and not stat.S_ISDIR(status.st_mode)
        has_room = earlier or len(moments) < _MOST_FILES
        if is_new and is_wanted and has_room and step.effects.times_of(path) & LATE:
            moments[path] = [*earlier, status.st_ctime_ns][-_MOMENTS_KEPT:]
            return True
    return False


def _is_waiting(checkout: Checkout, asking: Collection[int], *, is_exact: bool) -> bool:
    """No event tells that a dialog has been answered, and it is slow to find out."""
    with open_records(checkout) as records:
        steps = _running(records, asking)
        turns = [records.turn(step.turn) for step in steps]
    return not all(is_exact and _is_answered(*pair) for pair in zip(steps, turns, strict=True))


def _running(records: Records, asking: Collection[int]) -> list[Step]:
    return [step for step in find_steps(records, "state = ?", RUNNING) if step.id in asking]


def _is_answered(step: Step, turn: TurnRecord) -> bool:
    if not step.agent:
        return has_run(turn.details.get("transcript", ""), step.call) is not None
    # A subagent's transcript does not say when a call starts, but its shell shows.
    words, shells = re.findall(r"\w+", step.summary)[:10], list[psutil.Process]()
    with suppress(psutil.Error):
        shells = psutil.Process(turn.process).children()
    for shell in shells:
        with suppress(psutil.Error):
            script = " ".join(shell.cmdline()).partition("eval ")[2]
            is_newer = shell.create_time() + _BOOT_TIME_SECONDS > step.announced / 10**9
            if is_newer and script and all(word in script for word in words):
                return True
    return False


def _folders(checkout: Checkout) -> list[str]:
    """Those that snapshots cover."""
    with open_records(checkout) as records:
        notes = current_notes(records).items()
    return [ROOT, *(path[:-1] for path, note in notes if path[-1:] == "/" and not note.why_unsaved)]


class _Watch:
    """It lasts as long as its process. Once events have been lost, it starts again."""

    def __init__(self, checkout: Checkout) -> None:
        from cltree.workspace.tree.watcher import Watcher, WatchLostError  # A tenth of a second.

        self._watcher, self._lost = Watcher(checkout.root), WatchLostError
        self._folders: set[str] = set()

    @property
    def is_partial(self) -> bool:
        return bool(self._watcher.unwatched)

    def add(self, folders: Iterable[str]) -> bool:
        """Whether any is new."""
        if new := set(folders) - self._folders:
            self._folders |= new
            with suppress(self._lost):  # The next `take` finds out.
                self._watcher.add(new)
        return bool(new)

    def take(self) -> Collection[str]:
        try:
            paths = self._watcher.take()
        except self._lost:
            self._watcher.close()
            folders, self._folders = self._folders, set()
            self.add(folders)
            return [ROOT]
        self._folders -= {path for path, came_or_went in paths.items() if came_or_went}
        return paths
