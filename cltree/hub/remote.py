"""Brings commits into the hub, from the user's repository and from their remote."""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass

from cltree.core.errors import CltreeError
from cltree.core.git import hide_credentials
from cltree.hub.git import FROM_THE_PROJECT, Git, RefusedByGitError, Settings
from cltree.hub.place import digest

ATTEMPTS, FIRST_BACKOFF_SECONDS = 3, 0.5
FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
# Version 2 lets a fetch ask for a commit by its id, so a branch that moves meanwhile is harmless.
LOCAL_TRANSPORT: Settings = (("protocol.version", "2"), ("protocol.file.allow", "always"))
_ALIAS = "cltree-remote"
_SHARED_SETTINGS = (
    *("credential.", "http.", "url.", "protocol.", "ssh.", "filter.", "lfs."),
    *("core.sshcommand", "core.gitproxy", "core.attributesfile", "merge."),
)
_REMOTE_SETTINGS = ("proxy", "proxyauthmethod", "uploadpack", "vcs", "promisor", "lfsurl")
_PERMANENT = re.compile(
    "could not read (Username|Password)|Authentication failed|Permission denied|Host key verif"
    "|returned error: 40[0-7]|not found|not appear to be a git repo|not allowed|No space left"
)


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    ref: str
    is_required: bool = False  # The user named the branch, so it must exist.

    @property
    def label(self) -> str:
        return f"{hide_credentials(self.name)}/{self.ref.removeprefix('refs/heads/')}"

    @property
    def tracking_ref(self) -> str:
        """Where the user's own fetches put it."""
        return self.ref if self.name == "." else f"refs/remotes/{self.label}"

    @property
    def hub_ref(self) -> str:
        return f"refs/cltree/remote-{digest(self.label)}"


def choose_remote(
    settings: Settings, branch: str | None, asked: str | None, onto: str | None
) -> Remote | None:
    last, first = dict(settings), dict(reversed(settings))
    upstream = last.get(f"branch.{branch}.remote")
    if onto is not None and upstream == ".":
        upstream = None
    name = asked or upstream or "origin"
    is_address = name == "." or "/" in name or ":" in name
    url = first.get(f"remote.{name}.url") or (name if is_address else None)
    if (asked or onto is not None) and not url:
        raise CltreeError(f"no remote is named {name}")
    if url and onto is not None:
        return Remote(name, url, f"refs/heads/{onto}", is_required=True)
    if not url or not branch:
        return None
    followed = first.get(f"branch.{branch}.merge") if name == upstream else None
    return Remote(name, url, followed or f"refs/heads/{branch}")


def lend_settings(hub: Git, settings: Settings, remote: Remote | None) -> Git:
    """The hub with the user's credentials, proxies and filters. None of them is written down."""
    own = set(hub.configuration())
    lent = [pair for pair in settings if pair[0].startswith(_SHARED_SETTINGS) and pair not in own]
    given = dict(settings)
    if "http.lowspeedlimit" not in given:  # Or a stalled server would hang the sync.
        lent += [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "60")]
    if "core.askpass" in given:
        lent.append(("core.askpass", given["core.askpass"]))
    if remote:
        lent += [(f"remote.{_ALIAS}.url", remote.url), ("remote.lfsdefault", _ALIAS)]
        for key in _REMOTE_SETTINGS:
            if (value := given.get(f"remote.{remote.name}.{key}")) is not None:
                lent.append((f"remote.{_ALIAS}.{key}", value))
    return hub.having(lent).without_hooks(tuple(own))


@dataclass
class Fetcher:
    source: Git
    hub: Git
    remote: Remote | None
    is_offline: bool

    def take(self, commit: str, ref: str, *options: str) -> None:
        """Copy one of the user's commits."""
        if not options and self.hub.commit(ref) == commit:
            return
        self.from_source(f"+{commit}:{ref}", *options)
        if self.hub.commit(ref) != commit:  # From a shallow clone, a fetch can exit 0 without it.
            raise CltreeError(f"commit {commit[:7]} did not reach the hub")

    def from_source(self, refspec: str, *options: str) -> None:
        options = (FROM_THE_PROJECT, "--update-shallow", *options)
        self.hub.having(LOCAL_TRANSPORT).run(
            *FETCH, *options, "--", str(self.source.folder), refspec
        )

    def remote_head(self) -> str | None:
        if not (remote := self.remote):
            return None
        # Having these first also keeps the download to what the user lacks.
        if tracked := self.source.commit(remote.tracking_ref):
            self.take(tracked, "refs/cltree/tracked")
        if self.is_offline:
            known = self.hub.commit(remote.hub_ref)
            if tracked and (not known or self.hub.merge_base(known, tracked) == known):
                known = tracked
            if remote.is_required and not known:
                raise CltreeError(f"{remote.label} has never been fetched")
            fate = "it is taken as last fetched" if known else "it has never been fetched"
            self.hub.journal.warn(f"offline: {remote.label} may have moved; {fate}")
            return known
        self.hub.journal.step(f"fetching {remote.label}")
        if not self._fetch(remote, "--update-shallow"):
            self.hub.run("update-ref", "-d", remote.hub_ref)
            if remote.is_required:
                raise CltreeError(f"{remote.label} is not on the remote")
            self.hub.journal.warn(
                f"{remote.label} is not on the remote; the hub has the local commits only"
            )
            return None
        if not (head := self.hub.commit(remote.hub_ref)):
            raise CltreeError(f"{remote.label} did not reach the hub")
        return head

    def common_ancestor(self, local: str, theirs: str) -> str:
        """Deepen a shallow hub as far as it takes, from the user's objects first."""
        base = self.hub.merge_base(local, theirs)
        if not base and self.hub.is_shallow():
            self.hub.journal.step("deepening the history")
            self.take(local, "refs/cltree/local", "--unshallow")
            base = self.hub.merge_base(local, theirs)
        for depth in ("--deepen=50", "--deepen=1000", "--unshallow"):
            if base or self.is_offline or not self.remote or not self.hub.is_shallow():
                break
            self._fetch(self.remote, depth)
            base = self.hub.merge_base(local, theirs)
        if not base:
            hint = " in this shallow clone" * self.hub.is_shallow()
            raise CltreeError(f"the branch and the remote's have no commit in common{hint}")
        return base

    def _fetch(self, remote: Remote, option: str) -> bool:
        """False if the remote has no such branch."""
        with_tags = (word for word in FETCH if word != "--no-tags")
        arguments = (*with_tags, option, _ALIAS, f"+{remote.ref}:{remote.hub_ref}")
        attempt = 1
        while True:
            try:
                # From the user's folder, a relative address means what it means to them.
                self.hub.run(*arguments, start=self.source.folder, attempt=attempt)
                return True
            except RefusedByGitError as error:
                if "couldn't find remote ref" in error.complaint:
                    return False
                if attempt == ATTEMPTS or _PERMANENT.search(error.complaint):
                    tries = f" after {attempt} attempts" * (attempt > 1)
                    raise CltreeError(
                        f"cannot fetch {remote.label}{tries}: {_cause(error)} (see --offline)"
                    ) from None
                self.hub.journal.step(f"fetching {remote.label} again after: {_cause(error)}")
            time.sleep(FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1))
            attempt += 1


def absolute_url(url: str, source: Git) -> str:
    path = source.folder / url
    return os.path.normpath(path) if os.path.exists(path) else url


def _cause(error: RefusedByGitError) -> str:
    if "Could not read from remote repository" in str(error):  # Ssh gave the reason before that.
        return hide_credentials(error.complaint.strip().splitlines()[0])
    return str(error).removeprefix("git fetch: ")
