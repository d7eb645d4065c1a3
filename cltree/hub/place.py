"""Which hub belongs to a project and branch, and where its parts are. Looking creates nothing."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, GitMissingError, run_git
from cltree.core.state import make_private
from cltree.hub.stored import load, store
from cltree.workspace.checkout import Checkout
from cltree.workspace.hubs import hub_around, hubs_folder


@dataclass(frozen=True)
class HubPlace:
    top: Path  # The root of the user's working tree.
    branch: str | None  # None for a detached HEAD.
    below: Path  # The project, from that root.
    hubs_name: str  # The folder of all its branches' hubs, which a move leaves as it is.
    is_for_landing: bool = False  # Landings have a hub of their own, which nobody works in.

    @property
    def folder(self) -> Path:
        if self.is_for_landing:
            return Path(hubs_folder(), self.hubs_name, "landing")
        name = re.sub("[^A-Za-z0-9]", "_", self.hub_branch[:40])
        return Path(hubs_folder(), self.hubs_name) / f"{name}-{digest(self.source_ref)}"

    @property
    def clone(self) -> Path:
        """It keeps the name that the project had when it was made."""
        named = self.folder / "clone" / (self.top.name or "root")
        return named if named.exists() else min(self.folder.glob("clone/*/"), default=named)

    @property
    def project(self) -> Path:
        return self.top / self.below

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
        checkout = Checkout(self.top)
        checkout.register()
        checkout.note_first_commit()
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


def locate(root: Path) -> HubPlace:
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
    return HubPlace(top, head.removeprefix("refs/heads/") or None, below, Checkout(top).hubs_name)


def enclosing_hub(folder: Path) -> HubPlace | None:
    """The hub that this folder is in, so that no hub is made of a hub."""
    if not (hub := hub_around(os.path.realpath(folder))):
        return None
    if Checkout(hub.top).hubs_name != hub.hubs_name:
        raise CltreeError(
            f"the project of this hub has left {hub.top}; run cltree hub in its folder"
        )
    return HubPlace(Path(hub.top), hub.branch, Path(hub.inside), hub.hubs_name)


def commit_of(top: Path, ref: str) -> str | None:
    """The commit that a ref of the user's repository names."""
    name = f"{ref}^{{commit}}"
    return _line(run_git(top, "rev-parse", "-q", "--verify", name, accept=(0, 1))) or None


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
