"""What all the checkouts of one git repository share. A plain folder is a repository of one."""

from __future__ import annotations

import os
from functools import cached_property

from cltree.core.database import TIMEOUT_SECONDS, Database
from cltree.core.state import state_dir
from cltree.workspace.schema import MIGRATIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.workspace.object_store import ObjectStore

_LEDGER_PATHS = {"conversations": ("folder", "file"), "reads": ("path",)}


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name
        self.state_folder = os.path.join(state_dir(), "repositories", name)

    def database(self, *, writes: bool = False, timeout: float = TIMEOUT_SECONDS) -> Database:
        path = os.path.join(self.state_folder, "state.sqlite")
        return Database(path, MIGRATIONS, writes=writes, timeout=timeout)

    @cached_property
    def store(self) -> ObjectStore:
        # Most hooks run no git.
        from cltree.workspace.object_store import ObjectStore

        return ObjectStore(os.path.join(self.state_folder, "objects.git"))

    def relocate(self, old: str, new: str) -> None:
        """Follow a folder that has moved. Only the ledger holds absolute paths."""
        start = os.fsencode(old)
        with self.database(writes=True) as database:
            for table, columns in _LEDGER_PATHS.items():
                for name in columns:
                    moved = f"CAST(?1 || substr({name}, ?2) AS BLOB)"
                    database.run(
                        f"UPDATE OR REPLACE {table} SET {name} = {moved}"
                        f" WHERE {name} = ?3 OR substr({name}, 1, ?2) = ?4",
                        *(os.fsencode(new), len(start) + 1, start, start + b"/"),
                    )
