"""Which hub belongs to a project and branch, and where its parts are. Looking creates nothing."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, GitMissingError, run_git
from cltree.core.state import make_private, state_dir
from cltree.hub.stored import load, store


@dataclass(frozen=True)
class Place:
    top: Path  # The root of the user's working tree.
    branch: str | None  # None for a detached HEAD.
    below: Path  # The project, from that root.

    @property
    def folder(self) -> Path:
        return _hubs() / _key(self.top.name, str(self.top)) / _key(self.hub_branch, self.source_ref)

    @property
    def clone(self) -> Path:
        return self.folder / "clone" / (self.top.name or "root")

    @property
    def scratch(self) -> Path:
        """Holds a hub that is being made or deleted, so that no half of one is ever in place."""
        return self.folder / "scratch"

    @property
    def result_path(self) -> Path:
        return self.folder / "result.json"

    @property
    def hub_branch(self) -> str:
        return self.branch or "detached"

    @property
    def source_ref(self) -> str:
        return f"refs/heads/{self.branch}" if self.branch else "HEAD"

    def prepare(self) -> None:
        make_private(str(self.folder))
        if load(self.folder / "source.json") is None:
            store(self.folder / "source.json", {"top": str(self.top), "branch": self.branch})

    def require_hub(self) -> None:
        if not self.clone.is_dir():
            raise CltreeError(f"no hub for {self.hub_branch} in {self.top}; run cltree hub sync")

    def project_in_hub(self) -> Path:
        if not (self.clone / self.below).is_dir():
            raise CltreeError(f"{self.below} is in no commit, so the hub does not have it")
        return self.clone / self.below


def locate(root: Path) -> Place:
    if place := enclosing_hub(root):
        return place
    try:
        top = Path(_line(run_git(root, "rev-parse", "--show-toplevel"))).resolve()
    except GitMissingError:
        raise
    except GitError as error:
        raise CltreeError(f"the hub needs a git repository at {root}: {error}") from None
    head = _line(run_git(root, "symbolic-ref", "-q", "HEAD", accept=(0, 1)))
    below = root.resolve().relative_to(top) if root.resolve().is_relative_to(top) else Path()
    return Place(top, head.removeprefix("refs/heads/") or None, below)


def enclosing_hub(folder: Path) -> Place | None:
    """The hub that this folder is in, so that no hub is made of a hub."""
    folder, hubs = folder.resolve(), _hubs()
    parts = folder.relative_to(hubs).parts if folder.is_relative_to(hubs) else ()
    if len(parts) < 4 or parts[2] != "clone":
        return None
    if (source := load(hubs.joinpath(*parts[:2], "source.json"))) is None:
        raise CltreeError(f"{folder} is in a hub whose project is unknown; sync from the project")
    return Place(Path(source["top"]), source["branch"], Path(*parts[4:]))


def commit_of(top: Path, ref: str) -> str | None:
    """The commit that a ref of the user's repository names."""
    name = f"{ref}^{{commit}}"
    return _line(run_git(top, "rev-parse", "-q", "--verify", name, accept=(0, 1))) or None


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _hubs() -> Path:
    return Path(state_dir(), "hubs").resolve()


def _key(name: str, identity: str) -> str:
    return f"{re.sub('[^A-Za-z0-9]', '_', name[:40])}-{digest(identity)}"


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
