"""Updates the hub's submodules. A failure is a warning, and stops a run."""

from __future__ import annotations

import re
import shlex
from contextlib import suppress
from dataclasses import replace

from cltree.core.git import GitError, split_paths
from cltree.hub.clone import NO_PUSH, delete
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange
from cltree.hub.git import Git
from cltree.hub.remote import LOCAL_TRANSPORT, Fetcher

_UPDATE = ("submodule", "-q", "update", "--checkout")
_WITH_CREDENTIALS = re.compile(r"(https?://)[^/]+@([^/]+/)")


def update_submodules(hub: Git, source: Git, url: str, *, is_offline: bool, force: bool) -> None:
    """Relative submodule addresses start from the URL."""
    if not (hub.folder / ".gitmodules").exists():
        return
    hub.journal.step("updating submodules")
    if found := _WITH_CREDENTIALS.match(url):  # Git writes the addresses down: keep tokens out.
        plain = found[1] + found[2]
        hub, url = hub.having([(f"url.{found[0]}.insteadOf", plain)]), plain + url[found.end() :]
    options = ["--no-fetch"] if is_offline else ["--init"]
    try:
        if not is_offline:
            with_origin = hub.having([("remote.origin.url", url)])
            with_origin.run("submodule", "-q", "init")
            with_origin.run("submodule", "-q", "sync")
        try:
            options += ["--force"] * force
            with suppress(GitError):  # The second try names the cause.
                hub.run(*_UPDATE, "--recursive", *options)
            if astray(hub):
                _take_from_the_user(hub, source, url, options)
                hub.run(*_UPDATE, "--recursive", *options)
        finally:
            forbid = shlex.join(["git", "config", *NO_PUSH])
            hub.run("submodule", "-q", "foreach", "--recursive", forbid)
    except GitError as error:
        hub.journal.warn(f"the submodules were not all updated: {error}")


def astray(hub: Git) -> list[str]:
    """The submodules that are missing, or not at their commit."""
    if not (hub.folder / ".gitmodules").exists():
        return []
    found = []
    for path, commit in _links(hub).items():
        inner = replace(hub, folder=hub.folder / path)
        is_there = (inner.folder / ".git").exists() and inner.commit("HEAD") == commit
        found += [f"{path}/{each}" for each in astray(inner)] if is_there else [path]
    return found


def _take_from_the_user(hub: Git, source: Git, url: str, options: list[str]) -> None:
    """For commits that are not pushed, and remotes that are out of reach."""
    names = _names(hub)
    for path, commit in _links(hub).items():
        ours, theirs = (replace(git, folder=git.folder / path) for git in (hub, source))
        if not (theirs.folder / ".git").exists() or not theirs.commit(commit):
            continue
        if not (ours.folder / ".git").exists():
            address = (f"submodule.{names[path]}.url", str(theirs.folder))
            with suppress(GitError):
                hub.having([*LOCAL_TRANSPORT, address]).run(*_UPDATE, "--init", *_only(path))
            hub.having([("remote.origin.url", url)]).run("submodule", "-q", "sync", *_only(path))
        if (ours.folder / ".git").exists():
            Fetcher(theirs, ours, None, True).take(commit, f"refs/remotes/cltree/{commit}")
            hub.run(*_UPDATE, *options, "--no-fetch", *_only(path))
            if astray(ours):
                origin = ours.text("config", "remote.origin.url", accept=(0, 1))
                _take_from_the_user(ours, theirs, origin, options)


def _names(hub: Git) -> dict[str, str]:
    """By path."""
    asked = ("-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    entries = (
        each.partition("\n") for each in split_paths(hub.run("config", *asked, accept=(0, 1)))
    )
    return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in entries}


def _links(hub: Git) -> dict[str, str]:
    """Each submodule's commit, by path."""
    names = _names(hub)
    entries = (each.partition("\t") for each in split_paths(hub.run("ls-files", "-sz")))
    return {
        path: details.split()[1]
        for details, _, path in entries
        if details.startswith(SUBMODULE) and path in names
    }


def _only(path: str) -> tuple[str, str]:
    return "--", f":(literal){path}"


def remove_dropped(hub: Git, changes: list[TreeEntryChange]) -> None:
    """Git leaves a dropped submodule's files behind. Its commits stay in the hub's git folder."""
    for change in changes:
        folder = hub.folder / change.path
        is_dropped = (change.old_mode, change.mode) == (SUBMODULE, ABSENT)
        is_reused = is_dropped and any(c.path.startswith(f"{change.path}/") for c in changes)
        if is_dropped and not is_reused and (folder / ".git").is_file():
            delete(folder)
