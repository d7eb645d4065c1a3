"""One sync, from the lock to the stored result. No file moves until the new commit is ready."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, end_running_git, hide_credentials, split_paths
from cltree.core.task import Task
from cltree.hub import clone, commits, files, locks, work
from cltree.hub.clone import Marker
from cltree.hub.git import Git
from cltree.hub.journal import Journal
from cltree.hub.place import HubPlace, commit_of, locate
from cltree.hub.policy import SETTINGS_FILE, read_policies
from cltree.hub.remote import Fetcher, absolute_url, choose_remote, lend_settings
from cltree.hub.result import Result, load_result, now
from cltree.hub.snapshot import take_snapshot
from cltree.hub.stored import describe, load, some_of, store
from cltree.hub.submodules import remove_dropped, update_submodules

Failure = CltreeError | OSError


@dataclass(frozen=True)
class SyncOptions:
    remote: str | None = None
    offline: bool = False
    force: bool = False
    snapshot: bool = False
    # After these the previous result still stands, since the hub goes on being used as it is.
    passing: tuple[type[CltreeError], ...] = (locks.HubInUseError,)


def sync(root: Path, options: SyncOptions) -> tuple[Result, Failure | None]:
    """An expected failure is returned with the result, not raised."""
    journal = Journal()
    result = Result(warnings=journal.warnings)
    try:
        place = locate(root)
        result.hub_path = str(place.clone)
        if not commit_of(place.top, place.source_ref):
            raise CltreeError(f"{place.hub_branch} has no commit yet in {place.top}")
        place.prepare()
        with locks.syncing(place) as lock:
            load_result(place.result_path)  # A newer format is refused before anything changes.
            clone.read_marker(place.clone)
            if options.snapshot:
                load(place.folder / "snapshot.json")
            return result, _Sync(place, options, journal, result, lock).run_and_record()
    except (CltreeError, OSError) as error:
        _conclude(result, error)
        return result, error


def _conclude(result: Result, failure: Failure | None) -> None:
    result.ended_at = now()
    result.status = "failed" if failure else "ok"
    if failure:
        result.error = hide_credentials(describe(failure))
        result.applied_commits, result.changed_files = [], []
    if isinstance(failure, commits.ConflictError):
        result.status, result.conflicts = "conflict", failure.paths


class _Sync:
    def __init__(
        self, place: HubPlace, options: SyncOptions, journal: Journal, result: Result, lock: int
    ) -> None:
        self.place, self.options, self.journal, self.result = place, options, journal, result
        self.source = Git(place.top, journal, lock=(lock,))
        self.hub = Git(place.clone, journal, is_hub=True, lock=(lock,))
        self.marker = clone.read_marker(place.clone)
        self.url = str(place.top)
        self.under_way = place.folder / "under-way"  # It outlasts a sync that is cut short.
        self.follows_a_kill = self.under_way.exists()

    def run_and_record(self) -> Failure | None:
        journal, result = self.journal, self.result
        journal.open(self.place.folder / "logs")
        result.log_path = str(journal.folder) if journal.folder else None
        result.hub_head_sha = self.marker.head if self.marker else None
        failure: Failure | None = None
        try:
            with locks.alone(self.place), journal.showing_progress():
                self.under_way.touch()
                self._run()
        except (CltreeError, OSError) as error:
            failure = error
        if not isinstance(failure, GitError | locks.HubInUseError):  # Git may have been killed.
            with suppress(OSError):
                self.under_way.unlink()
        _conclude(result, failure)
        journal.note(f"{result.status}: {result.error or result.hub_head_sha}")
        if journal.folder:
            with suppress(CltreeError):
                store(journal.folder / "result.json", vars(result))
        if not isinstance(failure, self.options.passing):
            try:
                store(self.place.result_path, vars(result))
            except CltreeError as error:
                with suppress(OSError):  # An older result must not pass for this one.
                    self.place.result_path.unlink()
                journal.warn(f"the result was not stored: {error}")
        return failure

    def _run(self) -> None:
        self.journal.step("reading the project")
        left_out = Task(self._uncommitted_in_source)
        try:
            self._update()
        except KeyboardInterrupt:
            end_running_git()
            raise
        finally:
            with suppress(OSError):
                clone.delete(self.place.scratch)
            left_out.join()
        with suppress(CltreeError):  # It is only a warning, and the audit log has the cause.
            if paths := left_out.result():
                self.journal.warn(f"uncommitted work stays out of the hub: {some_of(paths)}")

    def _uncommitted_in_source(self) -> list[str]:
        output = self.source.run("status", "--porcelain", "-z", "--no-renames", "-unormal")
        return [entry[3:] for entry in split_paths(output)]

    def _update(self) -> None:
        place, options = self.place, self.options
        settings = self.source.configuration()
        remote = choose_remote(settings, place.branch, options.remote)
        clone.delete(place.scratch)
        if not self.marker:
            self.journal.step("creating the hub")
            self.hub = Git(place.scratch, self.journal, is_hub=True, lock=self.hub.lock)
            clone.create(self.source, self.hub, settings)
        self.hub = lend_settings(self.hub, settings, remote)
        if self.marker:
            self._mend_and_protect(self.marker)
            if any(name.endswith(".promisor") for name, _ in settings):
                clone.link_promised_packs(self.source, self.hub)
        if remote:
            self.url = absolute_url(remote.url, self.source)
            self.result.remote_tracking_ref = remote.tracking_ref
        else:
            reason = "there is no remote" if place.branch else "a detached HEAD has no remote"
            self.journal.warn(f"{reason}; the hub has the local commits only")
        local, target = self._combine(Fetcher(self.source, self.hub, remote, options.offline))
        if self.marker:
            self._move(self.marker, local, target)
        else:
            self._install(local, target)
        self.result.hub_head_sha = target
        if options.snapshot:
            hub = Git(place.clone, self.journal, is_hub=True)
            try:
                self.result.snapshot = take_snapshot(hub, place.folder / "snapshot.json")
            except CltreeError as error:
                self.journal.warn(f"no snapshot was kept: {error}")

    def _mend_and_protect(self, marker: Marker) -> None:
        self.journal.step("looking for work in the hub")
        if self.follows_a_kill or marker.moving or self.options.force:
            clone.clear_stale_locks(self.hub.folder)
        elif (self.hub.folder / ".git" / "index.lock").exists():
            raise work.HubHoldsWorkError(["a git command that holds .git/index.lock"])
        if marker.moving:
            self.journal.step("mending a sync that did not finish")
            files.move_back(self.hub, marker)
        refs = [f"refs/heads/{self.place.hub_branch}"]
        if not self.options.force and (own := work.own_work(self.source, self.hub, marker, refs)):
            raise work.HubHoldsWorkError(own)

    def _combine(self, fetcher: Fetcher) -> tuple[str, str]:
        """The user's commit, and the one that the hub should be at."""
        if not (local := self.source.commit(self.place.source_ref)):
            raise CltreeError(f"{self.place.hub_branch} is gone from {self.place.top}")
        self.result.local_head_sha = local
        theirs = self.result.remote_head_sha = fetcher.remote_head()
        self.journal.step("bringing in the local commits")
        fetcher.take(local, "refs/cltree/local")
        base = fetcher.common_ancestor(local, theirs) if theirs else None
        self._admit(local, theirs)
        if not theirs or not fetcher.remote or base == theirs:
            return local, local
        if base == local:
            return local, theirs
        self.journal.step(f"merging {fetcher.remote.label}")
        return local, commits.merge(self.hub, local, theirs, fetcher.remote.label)

    def _admit(self, local: str, theirs: str | None) -> None:
        """List the commits that the remote lacks, and hold each to the policy."""
        self.journal.step("applying the policy")
        known = [theirs] if theirs else self.source.text("rev-parse", "--remotes").split()
        if not theirs and self.marker:
            known.append(self.marker.local)
        history = self.hub if theirs else self.source  # The one that has the known commits.
        applied = self.result.applied_commits = commits.list_commits(history, local, known)
        changes = commits.changes_in(self.hub, [commit["sha"] for commit in applied])
        self.result.changed_files = sorted({change.path for change in changes})
        for policy in read_policies(self.place.top, self.place.below):
            older: set[str] = set()
            if not known:  # This is the whole history, and rules do not reach back before them.
                path = policy.prefix + SETTINGS_FILE
                if written := [change.commit for change in changes if change.path == path]:
                    older = set(self.hub.text("rev-list", f"{written[-1]}^@").split())
            policy.enforce(self.hub, [change for change in changes if change.commit not in older])

    def _install(self, local: str, target: str) -> None:
        place = self.place
        clone.forget_source(self.hub)
        self._check_out(None, target, [])
        Marker(target, local, submodules=self._verify(target)).save(place.scratch)
        place.clone.parent.mkdir(exist_ok=True)
        if os.path.lexists(place.clone):
            aside = place.clone.rename(clone.new_aside_folder(place) / place.clone.name)
            self.journal.warn(f"the hub had lost its repository; its files were moved to {aside}")
        place.scratch.rename(place.clone)

    def _move(self, marker: Marker, local: str, target: str) -> None:
        hub = self.hub
        old = hub.commit("HEAD") or marker.head
        changes = commits.changes_between(hub, old, target)
        if self.options.force:
            files.discard_work(hub, old)
        elif ignored := work.in_the_way(hub, changes) + work.in_dropped_submodules(hub, changes):
            raise work.HubHoldsWorkError(ignored)
        marker.moving = [old, target]
        marker.save(hub.folder)
        try:
            self._check_out(old, target, changes)
            Marker(target, local, submodules=self._verify(target)).save(hub.folder)
        except BaseException:
            try:
                clone.clear_stale_locks(hub.folder)
                files.move_back(hub, marker)
            except (CltreeError, OSError) as error:
                self.journal.warn(f"the next sync will mend the hub: {describe(error)}")
            raise

    def _check_out(
        self, old: str | None, target: str, changes: list[commits.TreeEntryChange]
    ) -> None:
        self.journal.step("checking out the files")
        files.check_out(self.hub, self.place.hub_branch, old, target)
        remove_dropped(self.hub, changes)
        options = self.options
        update_submodules(self.hub, self.url, is_offline=options.offline, force=options.force)

    def _verify(self, target: str) -> dict[str, str]:
        """Returns the submodules that stayed behind, each with its commit."""
        self.journal.step("verifying the hub")
        if (head := self.hub.commit("HEAD")) != target:
            raise CltreeError(f"the hub is at {head}, not {target}")
        found = work.differences(self.hub)
        if changed := [d.path for d in found if not (d.is_untracked or d.is_moved_submodule)]:
            raise CltreeError(f"a clean checkout shows changes in {some_of(changed)}")
        if untracked := [d.path for d in found if d.is_untracked]:
            self.journal.warn(f"no longer ignored in the hub: {some_of(untracked)}")
        return {d.path: work.submodule_head(self.hub, d.path) for d in found if not d.is_untracked}
