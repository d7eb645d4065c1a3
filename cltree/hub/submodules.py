"""Updates the hub's submodules. A failure is a warning."""

from __future__ import annotations

import re
import shlex

from cltree.core.git import GitError
from cltree.hub.clone import NO_PUSH, delete
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange
from cltree.hub.git import Git

_WITH_CREDENTIALS = re.compile(r"(https?://)[^/]+@([^/]+/)")


def update_submodules(hub: Git, url: str, *, is_offline: bool, force: bool) -> None:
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
            hub.run("submodule", "-q", "update", "--checkout", "--recursive", *options)
        finally:
            forbid = shlex.join(["git", "config", *NO_PUSH])
            hub.run("submodule", "-q", "foreach", "--recursive", forbid)
    except GitError as error:
        hub.journal.warn(f"the submodules were not all updated: {error}")


def remove_dropped(hub: Git, changes: list[TreeEntryChange]) -> None:
    """Git leaves a dropped submodule's files behind. Its commits stay in the hub's git folder."""
    for change in changes:
        folder = hub.folder / change.path
        is_dropped = (change.old_mode, change.mode) == (SUBMODULE, ABSENT)
        is_reused = is_dropped and any(c.path.startswith(f"{change.path}/") for c in changes)
        if is_dropped and not is_reused and (folder / ".git").is_file():
            delete(folder)
