"""One sync, from the lock to the stored result. No file moves until the new commit is ready."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, attempt_git, end_running_git, split_paths
from cltree.core.task import Task
from cltree.hub import clone, commits, files, locks, work
from cltree.hub.clone import Marker
from cltree.hub.git import Git, Settings
from cltree.hub.journal import Journal, masked
from cltree.hub.leftovers import Leftovers
from cltree.hub.place import HubPlace, commit_of, locate
from cltree.hub.policy import SETTINGS_FILE, read_policies
from cltree.hub.remote import Fetcher, Remote, absolute_url, choose_remote, lend_settings
from cltree.hub.result import Result, load_result, now
from cltree.hub.snapshot import take_snapshot
from cltree.hub.stored import describe, load, some_of, store
from cltree.hub.submodules import astray, remove_dropped, update_submodules
from cltree.hub.tags import copy_tags

Failure = CltreeError | OSError
_QUICK_STATUS = (("core.untrackedCache", "true"), ("status.showUntrackedFiles", "normal"))


@dataclass(frozen=True)
class Incoming:
    """A commit of the user's own repository, to be merged in the remote's stead and for keeps."""

    commit: str
    label: str
    message: str
    folder: Path  # Where it was made, and so where its submodules' commits are.


@dataclass(frozen=True)
class SyncOptions:
    remote: str | None = None
    offline: bool = False
    force: bool = False
    snapshot: bool = False
    onto: str | None = None
    is_for_a_run: bool = False
    incoming: Incoming | None = None
    # After these the previous result still stands, since the hub goes on being used as it is.
    passing: tuple[type[CltreeError], ...] = (locks.HubInUseError,)


def sync(root: Path | HubPlace, options: SyncOptions) -> tuple[Result, Failure | None]:
    """An expected failure is returned with the result, not raised."""
    journal = Journal()
    result = Result(warnings=journal.warnings)
    try:
        place = locate(root) if isinstance(root, Path) else root
        result.hub_path = str(place.clone)
        if not commit_of(place.top, place.source_ref):
            raise CltreeError(f"{place.hub_branch} has no commit yet in {place.top}")
        if options.onto is not None:
            _check_branch_name(place, options.onto)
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


def _check_branch_name(place: HubPlace, name: str) -> None:
    if attempt_git(place.top, "check-ref-format", f"refs/heads/{name}").returncode:
        raise CltreeError(f"--onto needs a branch's name, not {name!r}")


def _conclude(result: Result, failure: Failure | None) -> None:
    result.ended_at = now()
    result.status = "failed" if failure else "ok"
    if failure:
        result.error = masked(describe(failure))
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
        if isinstance(failure, locks.HubInUseError) and self.options.is_for_a_run:
            try:
                failure = None if self._is_current() else failure
            except (CltreeError, OSError) as error:
                failure = error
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

    def _is_current(self) -> bool:
        """Whether a hub that is in use needs no sync. It moves no file."""
        if not (marker := self.marker) or marker.moving or self.hub.commit("HEAD") != marker.head:
            return False
        settings, remote = self._read_settings()
        self.hub = lend_settings(self.hub, settings, remote)
        fetcher = Fetcher(self.source, self.hub, remote, self.options.offline)
        return self._combine(fetcher)[1] == marker.head and not work.uncommitted(self.hub, marker)

    def _read_settings(self) -> tuple[Settings, Remote | None]:
        settings, options = self.source.configuration(), self.options
        self.source = self.source.without_hooks(settings)
        if remote := choose_remote(settings, self.place.branch, options.remote, options.onto):
            self.result.remote_tracking_ref = remote.tracking_ref
        return settings, remote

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
        if self.options.incoming:  # A landing names it, on both sides.
            return []
        # Looking for new files is most of a status, and a run's result shows if one is missing.
        untracked = "-uno" if self.options.is_for_a_run else "-unormal"
        output = self.source.run("status", "--porcelain", "-z", "--no-renames", untracked)
        return [entry[3:] for entry in split_paths(output)]

    def _update(self) -> None:
        place, options = self.place, self.options
        settings, remote = self._read_settings()
        clone.delete(place.scratch)
        if not self.marker:
            self.journal.step("creating the hub")
            self.hub = Git(place.scratch, self.journal, is_hub=True, lock=self.hub.lock)
            self.hub = self.hub.without_hooks(settings)
            clone.create(self.source, self.hub, settings)
        self.hub = lend_settings(self.hub, settings, remote).having(_QUICK_STATUS)
        if self.marker:
            self._mend(self.marker)
            if any(name.endswith(".promisor") for name, _ in settings):
                clone.link_promised_packs(self.source, self.hub)
        if remote:
            self.url = absolute_url(remote.url, self.source)
        elif not options.incoming:
            reason = "there is no remote" if place.branch else "a detached HEAD has no remote"
            self.journal.warn(f"{reason}; the hub has the local commits only")
        fetcher = Fetcher(self.source, self.hub, remote, options.offline)
        protecting = Task(self._protect_work)  # The fetch touches no file, so it need not wait.
        try:
            local, target = self._combine(fetcher)
        finally:
            protecting.result()
        copy_tags(fetcher)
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

    def _mend(self, marker: Marker) -> None:
        self.journal.step("looking for work in the hub")
        if self.follows_a_kill or marker.moving or self.options.force:
            clone.clear_stale_locks(self.hub.folder)
        elif (self.hub.folder / ".git" / "index.lock").exists():
            raise work.HubHoldsWorkError(["a git command that holds .git/index.lock"])
        if marker.moving:
            self.journal.step("mending a sync that did not finish")
            files.move_back(self.hub, marker)

    def _protect_work(self) -> None:
        """Refuse for a person's work in the hub, and set aside what a run left."""
        if not (marker := self.marker) or self.options.force:
            return
        hub, left = self.hub, Leftovers(self.place)
        found = work.since_the_sync(hub, marker)
        tips = work.unsaved_tips(self.source, hub, marker, [f"refs/heads/{self.place.hub_branch}"])
        reflog = hub.folder / ".git" / "logs" / "HEAD"
        if tips and not (reflog.exists() and left.include(reflog)):
            raise work.HubHoldsWorkError(work.named(tips) + [each.path for each in found])
        if own := left.clear(hub, found):
            raise work.HubHoldsWorkError(own)
        for commit in tips:
            hub.run("update-ref", f"refs/heads/aside-{commit[:12]}", commit)
            self.journal.warn(f"an earlier run made {commit[:7]}; cltree hub pull brings it to you")

    def _combine(self, fetcher: Fetcher) -> tuple[str, str]:
        """The user's commit, and the one that the hub should be at."""
        if not (local := self.source.commit(self.place.source_ref)):
            raise CltreeError(f"{self.place.hub_branch} is gone from {self.place.top}")
        self.result.local_head_sha = local
        if incoming := self.options.incoming:
            return local, self._take_in(fetcher, local, incoming)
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
        return local, commits.merge(self.hub, self.source, local, theirs, fetcher.remote.label)

    def _take_in(self, fetcher: Fetcher, local: str, incoming: Incoming) -> str:
        theirs, label = incoming.commit, incoming.label
        fetcher.take(local, "refs/cltree/local")
        fetcher.take(theirs, "refs/cltree/incoming")
        self._admit(theirs, local)
        if self.hub.merge_base(local, theirs) == local:
            return theirs
        self.journal.step(f"merging {label}")
        tree = commits.merge_trees(self.hub, self.source, local, theirs, label)
        return commits.commit_as_user(self.hub, self.source, tree, local, theirs, incoming.message)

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
            if self.options.onto:  # Those on the user's own branch there are pushed too.
                unpushed = self.source.text("rev-list", local, "--not", "--remotes").split()
                older = {commit["sha"] for commit in applied} - set(unpushed)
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
        else:
            left, ignored = Leftovers(self.place), work.in_the_way(hub, changes)
            own = [path for path in ignored if not left.include(hub.folder / path)]
            if own := own + work.in_dropped_submodules(hub, changes):
                raise work.HubHoldsWorkError(own)
            left.set_aside(hub, ignored)
        marker.moving = [old, target]
        marker.save(hub.folder)
        try:
            self._check_out(old, target, changes)
            Marker(target, local, submodules=self._verify(target, changes)).save(hub.folder)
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
        files.check_out(self.hub, self.source, self.place.hub_branch, old, target, changes)
        remove_dropped(self.hub, changes)
        options = self.options
        update_submodules(
            self.hub, self.source, self.url, is_offline=options.offline, force=options.force
        )
        if options.incoming and options.incoming.folder.is_dir() and astray(self.hub):
            theirs = replace(self.source, folder=options.incoming.folder)
            update_submodules(self.hub, theirs, self.url, is_offline=True, force=options.force)

    def _verify(
        self, target: str, changes: list[commits.TreeEntryChange] | None = None
    ) -> dict[str, str]:
        """Returns the submodules that stayed behind, each with its commit."""
        self.journal.step("verifying the hub")
        if (head := self.hub.commit("HEAD")) != target:
            raise CltreeError(f"the hub is at {head}, not {target}")
        paths = [change.path for change in changes or ()]
        # The other files were seen to be clean before the move.
        is_wide = self.options.force or (self.hub.folder / ".gitmodules").exists()
        if changes is None or is_wide or not files.are_few(changes):
            found = work.differences(self.hub)
        else:
            found = work.differences(self.hub, paths) if paths else []
        if changed := [d.path for d in found if not (d.is_untracked or d.is_moved_submodule)]:
            raise CltreeError(f"a clean checkout shows changes in {some_of(changed)}")
        if untracked := [d.path for d in found if d.is_untracked]:
            self.journal.warn(f"no longer ignored in the hub: {some_of(untracked)}")
        return {d.path: work.submodule_head(self.hub, d.path) for d in found if not d.is_untracked}
