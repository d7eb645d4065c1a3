"""The one way to open SQLite. Hooks import this, so it stays light."""

from __future__ import annotations

import os
import sqlite3

from cltree.core.errors import CltreeError
from cltree.core.state import log, make_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

TIMEOUT_SECONDS = 3.0
SET_ASIDE = "it is set aside, and a new one begun"
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT")


_kept: dict[tuple[str, int], list[sqlite3.Connection]] | None = None
_inherited: list[object] = []


def keep_connections() -> None:
    """For a process with one thread and many transactions, each of which would parse the schema."""
    global _kept
    _kept = {}
    os.register_at_fork(after_in_child=_abandon_connections)


def _abandon_connections() -> None:
    """A fork must neither use them nor close them."""
    global _kept
    _inherited.append(_kept)
    _kept = None


class Database:
    """A context manager that is one transaction. Reading one that does not exist creates nothing.

    `migrations` holds, for each version, the script that leads to it from the one before.
    """

    def __init__(
        self,
        path: str,
        migrations: Mapping[int, str],
        *,
        name: str = "the ledger",
        writes: bool = False,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self.path, self._migrations, self._writes, self._timeout = path, migrations, writes, timeout
        self._name = name

    def __enter__(self) -> Database:
        try:
            try:
                self._begin()
            except sqlite3.Error as error:
                if not self._set_aside_if_damaged(error):
                    raise
                self._begin()
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        try:
            if error is None:
                self._connection.commit()
        except sqlite3.Error as failed:
            error = failed
        finally:
            if _kept is not None and self._file and error is None:
                _kept.setdefault((self.path, self._file), []).append(self._connection)
            else:
                self._connection.close()
        if isinstance(error, sqlite3.Error):
            ending = f"; {SET_ASIDE}" * self._set_aside_if_damaged(error)
            raise CltreeError(f"{self._failure(error)}{ending}") from error

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, values)

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(statement, rows)

    def insert(self, table: str, **columns: object) -> int:
        statement = (
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES (?{', ?' * (len(columns) - 1)})"
        )
        return self.run(statement, *columns.values()).lastrowid or 0

    def _begin(self) -> None:
        if self._writes:
            make_private(os.path.dirname(self.path))
        place = self.path if self._writes or os.path.exists(self.path) else ":memory:"
        if self._writes and not os.path.lexists(place):  # SQLite would not name the cause.
            os.close(os.open(place, os.O_WRONLY | os.O_CREAT, 0o600))
        self._file = _inode(place)
        if idle := _kept and _kept.get((place, self._file)):
            self._connection = idle.pop()
            self.run(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")
        else:
            self._connection = sqlite3.connect(place, timeout=self._timeout, isolation_level=None)
        try:
            # Not WAL, whose readers must be able to write beside the file.
            self.run("PRAGMA synchronous = NORMAL")
            latest = max(self._migrations)
            self.run("BEGIN IMMEDIATE" if self._writes or self._version() < latest else "BEGIN")
            if (version := self._version()) > latest:
                raise CltreeError(f"{self.path} has format {version}, and needs a newer cltree")
            for number, script in self._migrations.items():
                if number > version:
                    for statement in (*script.split(";\n"), f"PRAGMA user_version = {number}"):
                        self.run(statement)
        except BaseException:
            self._connection.close()
            raise

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version").fetchone()[0])

    def _set_aside_if_damaged(self, error: sqlite3.Error) -> bool:
        if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            return False
        if _inode(self.path) != self._file:  # Another process has done it.
            return True
        log(f"{self.path} is damaged ({error}); {SET_ASIDE}")
        aside, count = f"{self.path}.damaged", 1
        while os.path.lexists(aside):
            aside = f"{self.path}.damaged.{(count := count + 1)}"
        try:
            os.replace(self.path, aside)
        except OSError:
            return False
        return True

    def _failure(self, error: sqlite3.Error | OSError) -> CltreeError:
        cause = getattr(error, "strerror", None) or error
        return CltreeError(f"cannot use {self._name} {self.path}: {cause}")


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
