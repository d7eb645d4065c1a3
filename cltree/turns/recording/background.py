"""Scans that a hook waits for only so long, and that end when Claude does."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from cltree.claude.ledger import notifier
from cltree.turns.recording.observer import Observer
from cltree.turns.records import Records, open_records
from cltree.turns.steps import Step
from cltree.workspace.checkout import Checkout

TIMEOUT_SECONDS = 5.0
_LARGE_INDEX_BYTES = 1_000_000
_SHELLS = ("sh", "dash", "bash", "zsh", "ash")


def hook_parent() -> int:
    """The client of the worker says whose child it is, as another process does the work."""
    return int(os.environ.get("CLTREE_HOOK_PARENT") or os.getppid())


def process_space() -> int:
    """Where process ids have their meaning. A sandbox has its own, and psutil does not tell."""
    with suppress(OSError):
        return os.stat("/proc/self/ns/pid").st_ino
    return 0


class Background:
    """Most calls need no scan, so what one takes is imported only then."""

    def __init__(self, run: str) -> None:
        self._run, self._began = run, time.monotonic()
        self.deadline = self._began + TIMEOUT_SECONDS

    @cached_property
    def claude(self) -> int:
        """The hook's parent, past the shell that runs the plugin's command."""
        import psutil  # Slow, so a hook asks only once its snapshot is under way.

        with suppress(psutil.Error):
            parent = psutil.Process(hook_parent())
            if parent.name() in _SHELLS:
                return parent.ppid()
        return hook_parent()

    def record(self, checkout: Checkout, timeout: float = TIMEOUT_SECONDS, **options: Any) -> None:
        from cltree.turns.recording.recorder import record

        def find_claude() -> int:
            if options.get("opening") and self.claude != hook_parent():
                with open_records(checkout, writes=True) as records:
                    records.update(options["opening"], process=self.claude)
            return self.claude

        def prune() -> None:
            if not options.get("opening") and os.path.isdir(checkout.root):
                from cltree.turns.mend import mend
                from cltree.turns.prune import prune

                mend(checkout)  # Or the next prompt would have to read what is new.
                with suppress(OSError):
                    os.nice(10)
                prune(checkout)

        self._detach(lambda: record(checkout, **options), prune, find_claude, timeout)

    def open(self, checkout: Checkout, number: int, closing: Sequence[int]) -> None:
        """A slow snapshot is taken while the model thinks, unless it also ends another turn."""
        is_large = False
        with suppress(OSError), os.scandir(checkout.state_folder) as files:
            is_large = any(each.stat().st_size > _LARGE_INDEX_BYTES for each in files)
        options = {"opening": number, "is_first": True, "starting_run": self._run}
        timeout = 0 if is_large and not closing else TIMEOUT_SECONDS
        self.record(checkout, timeout, closing=closing, **options)

    def finish_opening(self, checkout: Checkout, number: int) -> None:
        from cltree.turns.recording.recorder import finish_opening

        work = partial(finish_opening, checkout, number)
        self._detach(work, None, lambda: self.claude, TIMEOUT_SECONDS)

    def scan(
        self,
        checkout: Checkout,
        act: Callable[[Records, Observer], None],
        *,
        joining: int = 0,
        needs_snapshot: bool = False,
    ) -> None:
        from cltree.turns.recording.glance import glance
        from cltree.turns.recording.recorder import scanning

        if not (joining or needs_snapshot) and glance(checkout, act):
            return

        def work() -> None:
            with scanning(checkout, joining=joining, is_quick=True) as (records, observer, _):
                act(records, observer)

        self._detach(work, None, lambda: self.claude, TIMEOUT_SECONDS)

    def keep_saves(self, checkout: Checkout, asking: Collection[int]) -> None:
        def work() -> None:
            from cltree.turns.recording.lookout import keep_saves

            keep_saves(checkout, asking)

        self._look_out(work)

    def note_moments(self, checkout: Checkout, step: Step) -> None:
        def work() -> None:
            from cltree.turns.recording.lookout import note_moments

            note_moments(checkout, step)

        self._look_out(work)

    def _look_out(self, work: Callable[[], None]) -> None:
        """The work runs in a fork, so no hook waits for what it imports."""
        from cltree.core.worker import run_detached

        run_detached(
            lambda: None, work, find_owner=lambda: self.claude, wait_until=0, timeout=math.inf
        )

    def _detach(
        self,
        work: Callable[[], None],
        later: Callable[[], None] | None,
        find_claude: Callable[[], int],
        timeout: float,
    ) -> None:
        from cltree.core.worker import run_detached
        from cltree.workspace.object_store import LONGEST_JOB_SECONDS

        def afterwards() -> None:
            if time.monotonic() > self._began + timeout:
                notifier.notify(self._run)
            if later:
                later()

        run_detached(
            work,
            afterwards,
            find_owner=find_claude,
            wait_until=self._began + timeout,
            timeout=LONGEST_JOB_SECONDS,
            is_brief=not later,
        )
