"""Makes, recognises and deletes the hub's clone."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.hub.git import FROM_THE_PROJECT, Git, RefusedByGitError, Settings
from cltree.hub.place import HubPlace
from cltree.hub.stored import load, store

# An empty prefix matches every address, so each push goes to a protocol that does not exist.
NO_PUSH = ("url.a-hub-cannot-push://.pushInsteadOf", "")
_PRE_PUSH = b"#!/bin/sh\necho 'a hub cannot push; use cltree hub pull' >&2\nexit 1\n"
_COPIED_SETTINGS = ("user.name", "user.email", "core.autocrlf", "core.eol")


@dataclass
class Marker:
    """What the last sync left. It is kept in the clone's git folder, and is lost with it."""

    head: str
    local: str
    moving: list[str] = field(default_factory=list)  # From and to, while files are being changed.
    submodules: dict[str, str] = field(default_factory=dict)  # Those that could not be updated.

    def save(self, clone: Path) -> None:
        store(clone / ".git" / "cltree-hub.json", asdict(self))


def read_marker(clone: Path) -> Marker | None:
    """None unless the folder is a whole hub."""
    git_dir = clone / ".git"
    record = load(git_dir / "cltree-hub.json")
    is_whole = all((git_dir / name).exists() for name in ("HEAD", "objects", "refs"))
    if record is None or not is_whole or git_dir.is_symlink() or clone.is_symlink():
        return None
    try:
        return Marker(**record)
    except TypeError:
        return None


def create(source: Git, hub: Git, settings: Settings) -> None:
    """Clone the user's objects, with no files yet."""
    objects = source.folder / source.text("rev-parse", "--git-common-dir")
    cloning = source.having([("protocol.file.allow", "always"), ("clone.rejectShallow", "false")])
    options = ("-q", "--no-checkout", "--dissociate", "--template=", "--origin=source")
    arguments = (*options, FROM_THE_PROJECT, "--", str(objects), str(hub.folder))
    try:
        cloning.run("clone", *arguments)
    except RefusedByGitError:  # Git links no objects that are another user's, or behind a link.
        delete(hub.folder)
        cloning.run("clone", "--no-local", *arguments)
    copied = [(name, value) for name, value in dict(settings).items() if name in _COPIED_SETTINGS]
    for name, value in (NO_PUSH, ("core.hooksPath", ".git/hooks"), *copied):
        hub.run("config", "--", name, value)
    write_atomically(hub.folder / ".git" / "hooks" / "pre-push", _PRE_PUSH, mode=0o755)


def forget_source(hub: Git) -> None:
    """Drop the clone's way back to the user's repository, and its copies of their branches."""
    hub.run("remote", "remove", "source")
    deletions = hub.run("for-each-ref", "--format=delete %(refname)", "refs/heads")
    hub.run("update-ref", "--stdin", stdin=deletions)


def link_promised_packs(source: Git, hub: Git) -> None:
    """A partial clone cannot serve what it got from its remote, so share those files instead."""
    packs = source.folder / source.text("rev-parse", "--git-path", "objects/pack")
    for promise in packs.glob("*.promisor"):
        for suffix in (".promisor", ".pack", ".idx"):  # Git sees a pack once it has its index.
            theirs = promise.with_suffix(suffix)
            ours = hub.folder / ".git" / "objects" / "pack" / theirs.name
            if not ours.exists():
                try:
                    os.link(theirs, ours)
                except OSError:
                    os.replace(shutil.copy(theirs, ours.with_name("tmp_pack_copy")), ours)


def clear_stale_locks(clone: Path) -> None:
    """Remove the lock files that a killed git command leaves."""
    git_dir = clone / ".git"
    for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock"):
        for path in git_dir.glob(pattern):
            path.unlink(missing_ok=True)


def new_aside_folder(place: HubPlace) -> Path:
    """A folder for what might be someone's work. Nothing in cltree deletes it."""
    return Path(tempfile.mkdtemp(prefix=time.strftime("aside-%Y%m%dT%H%M%S-"), dir=place.folder))


def delete(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Some build tools leave folders that cannot be written.
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                if not path.is_symlink():
                    with suppress(OSError):
                        path.chmod(0o700)
        shutil.rmtree(folder)
