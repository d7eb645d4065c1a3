"""The project's ledger: what each conversation has seen, and when its tools ran.

Hooks write it and the app reads it. Paths are real and absolute, and times are in nanoseconds.
"""

import os
import sqlite3
import time

from cltree.core.errors import CltreeError
from cltree.core.state import log, project_dir

FORMAT_VERSION = 1
KEPT_DAYS = 30
LOCK_TIMEOUT_SECONDS = 3.0
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
_SCHEMA = """
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL DEFAULT '',   -- CLTREE_RUN of the app that it last ran in
    seen INTEGER NOT NULL,
    folder BLOB,                    -- where its Bash tool is
    file BLOB,                      -- the last that a tool worked on
    refusal TEXT                    -- the guard's last, after its time
);
CREATE TABLE files (
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,            -- empty for the main one
    path BLOB NOT NULL,
    stamp INTEGER NOT NULL,         -- of the disk, when last looked at
    digest TEXT NOT NULL,           -- likewise
    aware_digest TEXT NOT NULL,     -- what the agent read, caused or was told of
    read_digest TEXT,               -- what it holds a copy of
    read_text_digest TEXT,
    read_mtime INTEGER,
    read_at INTEGER,
    PRIMARY KEY (conversation, agent, path)
) WITHOUT ROWID;
CREATE TABLE tools (
    conversation TEXT NOT NULL,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    path BLOB,                      -- null for a tool that may change any file
    started INTEGER NOT NULL,
    ended INTEGER,
    was_fresh INTEGER,
    file_changed INTEGER,           -- the ctime of the path as the tool began
    PRIMARY KEY (conversation, id)
) WITHOUT ROWID
"""


class Ledger:
    """A context manager that is one transaction."""

    def __init__(self, root: str | os.PathLike[str], *, writes: bool) -> None:
        self.path = os.path.join(project_dir(root), "ledger.sqlite")
        self._writes = writes

    def __enter__(self) -> "Ledger":
        try:
            self._begin()
        except sqlite3.Error as error:
            if not self._set_aside_if_damaged(error):
                raise self._failure(error) from error
            try:
                self._begin()
            except sqlite3.Error as second:
                raise self._failure(second) from second
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        try:
            if error is None:
                self._database.commit()
        except sqlite3.Error as failed:
            error = failed
        finally:
            self._database.close()
        if isinstance(error, sqlite3.Error):
            self._set_aside_if_damaged(error)
            raise self._failure(error) from error

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def note_activity(self, conversation: str, **columns: object) -> None:
        now = time.time_ns()
        self.run("INSERT OR IGNORE INTO conversations (id, seen) VALUES (?, ?)", conversation, now)
        assignments = "".join(f", {name} = ?" for name in columns)
        statement = f"UPDATE conversations SET seen = ?{assignments} WHERE id = ?"
        self.run(statement, now, *columns.values(), conversation)

    def forget_files(self, conversation: str, agent: str) -> None:
        """Those of one subagent, or of the whole conversation."""
        statement = "DELETE FROM files WHERE conversation = ? AND ? IN ('', agent)"
        self.run(statement, conversation, agent)

    def prune(self) -> None:
        """Goes by the last event, as a conversation that was killed never says that it ended."""
        oldest = time.time_ns() - KEPT_DAYS * 86_400 * 10**9
        old = "SELECT id FROM conversations WHERE seen < ?"
        self.run(f"DELETE FROM files WHERE conversation IN ({old})", oldest)
        self.run("DELETE FROM tools WHERE started < ?", oldest)
        self.run("DELETE FROM conversations WHERE seen < ?", oldest)

    def _begin(self) -> None:
        self._database = sqlite3.connect(
            self.path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None
        )
        try:
            self.run("PRAGMA synchronous = OFF")  # A power cut may damage it; it then starts anew.
            self.run("BEGIN IMMEDIATE" if self._writes or not self._version() else "BEGIN")
            if (version := self._version()) > FORMAT_VERSION:
                raise CltreeError(f"{self.path} has format {version}, and needs a newer cltree")
            if not version:
                for statement in (*_SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT_VERSION}"):
                    self.run(statement)
        except BaseException:
            self._database.close()
            raise

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version").fetchone()[0])

    def _set_aside_if_damaged(self, error: sqlite3.Error) -> bool:
        if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            return False
        log(f"{self.path} is damaged ({error}); it is set aside, and a new one begun")
        try:
            os.replace(self.path, f"{self.path}.damaged")
        except OSError:
            return False
        return True

    def _failure(self, error: sqlite3.Error) -> CltreeError:
        return CltreeError(f"cannot use the ledger {self.path}: {error}")


def open_ledger(root: str | os.PathLike[str], *, writes: bool = True) -> Ledger:
    return Ledger(root, writes=writes)
