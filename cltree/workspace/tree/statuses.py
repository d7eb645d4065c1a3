"""Git's status of every path, kept fresh without making the worker wait for git."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from typing import NamedTuple

from cltree.core.git import GitError
from cltree.core.rule_files import RuleFileError
from cltree.core.task import Task
from cltree.workspace.tree.git_status import RepositoryStatus, checked_by_git, examine, is_current
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.model import ROOT, Kind, Mark, Status, ancestors, join, split

_CHECK_SECONDS = 0.25
_CHECK_PAUSE_FACTOR = 1000  # Keeps looking at git's own files to 0.1% of a core.
_SETTLE_SECONDS = 0.05  # Lets a mark be drawn before git competes for the processor.
_PATHS_PER_COMMAND = 500
_CLOCK_SLACK_NS = 10_000_000


class _Job(NamedTuple):
    repository: str
    answer: Task[tuple[RepositoryStatus, set[str]]]
    started: float
    rewritten: dict[str, int]


class Statuses:
    def __init__(self, index: Index) -> None:
        self.changed_folders: set[str] = set()
        self._index = index
        self.repositories: dict[str, RepositoryStatus] = {}
        self.asked_at = 0.0
        """When the last answer that has come was asked for."""
        self._noticed_ns: dict[str, int] = {}
        self._rolled_up: dict[str, dict[str, Status]] = {}
        self._untracked_folders: set[tuple[str, str]] = set()
        self._due: dict[str, None] = {}
        self._failed: set[str] = set()
        self._job: _Job | None = None
        self._next_start = self._next_check = 0.0

    @property
    def branch(self) -> str:
        return self.repositories[ROOT].branch if ROOT in self.repositories else ""

    @property
    def is_settled(self) -> bool:
        return not (self._job or self._due or self._index.disturbed or self._index.ignores.found)

    def of(self, path: str) -> Status:
        folder, name = split(path)
        return self.listed_in(folder).get(name) or self.usual_in(folder)

    def listed_in(self, folder: str) -> dict[str, Status]:
        return self._rolled_up.get(folder, {})

    def usual_in(self, folder: str) -> Status:
        """The status of a folder's entries that are not listed."""
        if self._untracked_folders and folder in self._index.folders:
            repository = self._index.ignores.repository_of(folder)
            for path in (folder, *ancestors(folder)):
                if (repository, path) in self._untracked_folders:
                    return Status.UNTRACKED
        return Status.CLEAN

    def refresh(self) -> None:
        self._due.update(dict.fromkeys(self._noticed_ns))

    def step(self) -> None:
        now = time.monotonic()
        if self._index.disturbed or self._index.ignores.found:
            self._note_changes(now)
        if now >= self._next_check:
            used = time.thread_time()
            self._check_git_files()
            pause = _CHECK_PAUSE_FACTOR * (time.thread_time() - used)
            self._next_check = now + min(max(_CHECK_SECONDS, pause), 2)
        if self._job and not self._job.answer.is_alive():
            job, self._job = self._job, None
            self._take(job)
            self.asked_at = job.started
            if job.repository in self._due:  # Under churn, git gets half of the time at most.
                self._next_start = now + min(now - job.started, 2)
        if self._due and not self._job and now >= self._next_start:
            self._start(next(iter(self._due)), now)

    def close(self) -> None:
        if self._job:
            self._job.answer.join()

    def _note_changes(self, now: float) -> None:
        index = self._index
        if not self._due and self.repositories:
            self._next_start = max(self._next_start, now + _SETTLE_SECONDS)
        for folder in index.disturbed:
            for path in (folder, *ancestors(folder)):
                if path in self._noticed_ns:
                    self._due[path] = None
        index.disturbed.clear()
        self._due.update(dict.fromkeys(index.ignores.found))
        self._noticed_ns = index.ignores.found | self._noticed_ns
        index.ignores.found.clear()

    def _check_git_files(self) -> None:
        # These are polled: they lie in folders that are busy, unwatched or not there yet.
        running = self._job and self._job.repository
        for repository, current in self.repositories.items():
            if repository != running and not is_current(current.state | current.rules):
                outer = [path for path in ancestors(repository) if path in self.repositories]
                self._due.update(dict.fromkeys([repository, *outer[:1]]))
        for folder in self._index.ignores.unfinished_that_changed():
            if folder in self._index.folders:
                self._index.renew(folder)

    def _start(self, repository: str, now: float) -> None:
        del self._due[repository]
        index = self._index
        if repository not in index.folders or index.ignores.repository_of(repository) != repository:
            self._noticed_ns.pop(repository, None)
            if self.repositories.pop(repository, None):
                self._roll_up()
            return
        rewritten = {
            path: index.rewritten.pop(path)
            for path in list(index.rewritten)
            if index.stamp_of(path) is None
            or index.ignores.repository_of(split(path)[0]) == repository
        }
        where = os.path.join(index.root, repository)
        start = len(join(repository, ""))
        suspects = [path[start:] for path in rewritten if not self.of(path)]
        answer = Task(_examine, where, self.repositories.get(repository), suspects)
        self._job = _Job(repository, answer, now, rewritten)

    def _take(self, job: _Job) -> None:
        repository, index = job.repository, self._index
        before = self.repositories.get(repository)
        try:
            current, untouched = job.answer.result()
        except (GitError, RuleFileError) as error:
            where = os.path.join(index.root, repository)
            is_gone = "not a git repo" in str(error) or not os.path.isdir(where)
            if repository not in self._failed and not is_gone:
                index.ignores.complain(error)
            self._failed.add(repository)
            if self.repositories.pop(repository, None):
                self._roll_up()
            return
        self._failed.discard(repository)
        self.repositories[repository] = current
        if repository in index.folders:
            self._apply_rules(repository, before, current)
        if current.statuses != (before.statuses if before else {}):
            self._roll_up()
        # Clean before and after, against one and the same index: only its time changed.
        if before and untouched and is_current(before.state):
            for path in (join(repository, inner) for inner in untouched):
                is_same = path in job.rewritten and index.stamp_of(path) == job.rewritten[path]
                if is_same and index.marks.own(path) == Mark.MODIFIED:
                    index.marks.set(path, Kind.FILE, Mark.NONE)

    def _apply_rules(
        self, repository: str, before: RepositoryStatus | None, current: RepositoryStatus
    ) -> None:
        if before:
            rules_changed = current.rules != before.rules
        else:
            noticed_ns = self._noticed_ns.get(repository, 0) - _CLOCK_SLACK_NS
            rules_changed = any(each and each[0] >= noticed_ns for each in current.rules.values())
        index = self._index
        if rules_changed:
            index.ignores.forget_tracked()
            index.renew(repository)
        if before and current.spared is before.spared:
            return
        lapsed = index.ignores.no_longer_spared(repository, current.spared)
        for inner in lapsed | current.spared:
            folder, name = split(join(repository, inner.removesuffix("/")))
            if folder in index.folders and (
                inner in lapsed or name in index.folders[folder].ignored
            ):
                index.renew(folder)

    def _roll_up(self) -> None:
        rolled_up: dict[str, dict[str, Status]] = defaultdict(dict)
        untracked = set()
        for repository, current in self.repositories.items():
            for inner, status in current.statuses.items():
                path = join(repository, inner).removesuffix("/")
                if inner[-1:] in ("/", "") and status == Status.UNTRACKED:
                    untracked.add((repository, path))
                while path:
                    path, name = split(path)
                    if rolled_up[path].get(name, Status.CLEAN) >= status:
                        break
                    rolled_up[path][name] = status
        for folder in rolled_up.keys() | self._rolled_up.keys():
            if rolled_up.get(folder) != self._rolled_up.get(folder):
                self.changed_folders.add(folder)
        if flipped := tuple(join(path, "") for _, path in untracked ^ self._untracked_folders):
            folders = self._index.folders
            self.changed_folders.update(path for path in folders if f"{path}/".startswith(flipped))
        self._rolled_up, self._untracked_folders = dict(rolled_up), untracked


def _examine(
    where: str, before: RepositoryStatus | None, suspects: list[str]
) -> tuple[RepositoryStatus, set[str]]:
    """A repository's status, and those of the suspects that git vouches are clean."""
    current = examine(where, before)
    clean = [path for path in suspects if path not in current.statuses]
    vouched: set[str] = set()
    if before and is_current(before.state):
        for start in range(0, len(clean), _PATHS_PER_COMMAND):
            vouched |= checked_by_git(where, clean[start : start + _PATHS_PER_COMMAND])
    return current, vouched
