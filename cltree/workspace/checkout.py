"""A working folder. Hooks import this, so what is slow to load is imported when it is used."""

from __future__ import annotations

import os
from functools import cached_property

from cltree.core.database import TIMEOUT_SECONDS, Database
from cltree.workspace import registry
from cltree.workspace.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from cltree.workspace.tree.client import IndexClient


class Checkout:
    """The main folder of a repository, a worktree, or a folder in one that was opened by itself.

    Making one costs nothing, and reading creates no state.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.realpath(root)
        self._entry: registry.Registration | None = None

    @property
    def path(self) -> Path:
        from pathlib import Path

        return Path(self.root)

    @property
    def settings_path(self) -> str:
        from cltree.settings.project import project_settings_path

        return project_settings_path(self.root)

    @cached_property
    def index(self) -> IndexClient:
        """Which files there are, and what has changed since this was first asked for."""
        from cltree.workspace.tree.client import IndexClient
        from cltree.workspace.tree.model import View

        return IndexClient(self.path, View())

    @property
    def is_known(self) -> bool:
        """Whether cltree holds state for it, under this path or one that it has left."""
        self._entry = self._entry or registry.find(self.root)
        return self._entry is not None

    def register(self) -> None:
        self._entry = self._entry or registry.find(self.root) or registry.add(self.root)

    @property
    def id(self) -> int:
        return self._registration.id

    @property
    def repository(self) -> Repository:
        return Repository(self._registration.repository)

    @property
    def state_folder(self) -> str:
        """For what is this checkout's alone: its lock, and the index of its snapshots."""
        return os.path.join(self.repository.state_folder, "checkouts", f"{self.id:x}")

    @property
    def hubs_name(self) -> str:
        return self._registration.hubs

    @property
    def why_turns_are_off(self) -> str:
        """Some folders are too large, and too private, to snapshot."""
        if self.root == "/":
            return "turns are off in /"
        is_home = self.root == os.path.realpath(os.path.expanduser("~"))
        return "turns are off in a home folder" if is_home else ""

    def database(self, *, writes: bool = False, timeout: float = TIMEOUT_SECONDS) -> Database:
        if writes:
            self.register()
        return self.repository.database(writes=writes, timeout=timeout)

    def note_first_commit(self) -> None:
        """It tells a fresh clone at this path from another project. There may have been none."""
        if not self._registration.first_commit:
            registry.note_first_commit(self._registration)

    @property
    def _registration(self) -> registry.Registration:
        return self._entry if self.is_known and self._entry else registry.unregistered(self.root)
