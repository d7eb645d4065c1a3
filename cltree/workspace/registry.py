"""Which project a folder is. Nothing is written into a project to know it.

A folder is known by its inode and birth time, which a move keeps and a copy does not; an inode
alone is reused at once. At a known path, the same first commit will do, as after a fresh clone.
"""

from __future__ import annotations

import os
from contextlib import suppress

from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.file_times import birth_ns
from cltree.core.state import folder_name, stable_hash, state_dir
from cltree.workspace.repository import Repository

_MIGRATIONS = {
    1: """
CREATE TABLE checkouts (
    id INTEGER PRIMARY KEY,
    root BLOB NOT NULL,
    identity TEXT NOT NULL,          -- the inode, and the birth time or 0
    first_commit TEXT NOT NULL,
    repository TEXT NOT NULL,        -- the names of its folders in the state folder
    hubs TEXT NOT NULL,
    seen INTEGER NOT NULL            -- orders those that have had one path
)"""
}
_NEXT_SEEN = "(SELECT coalesce(max(seen), 0) + 1 FROM checkouts)"
_GIT_SECONDS = 2


class Registration:
    def __init__(
        self, id: int, root: bytes, identity: str, first_commit: str, repository: str, hubs: str
    ) -> None:
        self.id, self.root, self.identity = id, os.fsdecode(root), identity
        self.first_commit, self.repository, self.hubs = first_commit, repository, hubs


def find(root: str) -> Registration | None:
    """Follows a move, and takes over what an earlier release stored for the folder."""
    identity = _identity_of(root)
    known = _select("root = ? OR identity = ?", os.fsencode(root), identity)
    if not identity:  # A worktree's turns outlive it.
        return known[0] if known else None
    for entry in known:
        if entry.root == root and entry.identity == identity and not identity.endswith(":0"):
            return entry
    known.sort(key=lambda entry: entry.identity != identity)
    if same := next((entry for entry in known if _is_same(entry, root, identity)), None):
        # A sandbox may only read the state. The next command that can write follows the move.
        if (same.root, same.identity) != (root, identity) and os.access(state_dir(), os.W_OK):
            _follow(same, root, identity)
        return same
    return (
        add(root) if any(map(os.path.isdir, old_state_of(root))) and _owns_old_state(root) else None
    )


def add(root: str) -> Registration:
    entry, worktrees = unregistered(root), _worktrees(root)
    if worktrees and (main := worktrees[0]) != root and _worktrees(main)[:1] == [main]:
        entry.repository = (find(main) or add(main)).repository
    if _owns_old_state(root):
        from cltree.workspace.migration import migrate

        migrate(entry)
    statement = f"INSERT OR IGNORE INTO checkouts VALUES (?, ?, ?, ?, ?, ?, {_NEXT_SEEN})"
    row = entry.id, os.fsencode(root), entry.identity, _first_commit(root)
    with _open(writes=True) as registry:
        registry.run(statement, *row, entry.repository, entry.hubs)
    with suppress(OSError):  # Last, as it says that there is something to take over.
        os.rmdir(old_state_of(root)[0])
    for worktree in worktrees[1:] if worktrees[:1] == [root] else ():
        if os.path.isdir(old_state_of(worktree)[0]):
            find(worktree)  # Now, while it is still at the path that its old state goes by.
    return _select("id = ?", entry.id)[0]


def unregistered(root: str) -> Registration:
    """What a folder would be given. So a lost registry comes to the same names again."""
    identity = _identity_of(root)
    key = stable_hash(f"{root}\0{identity}") >> 65
    name = folder_name(root, f"{key:016x}")
    return Registration(key, os.fsencode(root), identity, "", name, name)


def root_of(checkout: int) -> str | None:
    return next((entry.root for entry in _select("id = ?", checkout)), None)


def owner_of_hubs(name: str) -> str | None:
    return next((entry.root for entry in _select("hubs = ?", name)), None)


def note_first_commit(entry: Registration) -> None:
    if commit := _first_commit(entry.root):
        with _open(writes=True) as registry:
            registry.run("UPDATE checkouts SET first_commit = ? WHERE id = ?", commit, entry.id)


def old_state_of(root: str) -> tuple[str, str]:
    """Where version 1 kept a folder's ledger and turns, and its hubs."""
    from hashlib import sha256

    hubs = folder_name(root, sha256(os.fsencode(root)).hexdigest()[:12])
    projects = folder_name(root, f"{stable_hash(root):032x}")
    return os.path.join(state_dir(), "projects", projects), os.path.join(state_dir(), "hubs", hubs)


def _owns_old_state(root: str) -> bool:
    projects, hubs = old_state_of(root)
    if not (os.path.isdir(projects) or os.path.isdir(hubs)):
        return False
    if owner_of_hubs(os.path.basename(hubs)):  # It went to the project that was here before.
        return False
    from cltree.workspace.migration import is_unrelated

    return not is_unrelated(root)


def _is_same(entry: Registration, root: str, identity: str) -> bool:
    if entry.root != root and _identity_of(entry.root) == identity:
        return False  # It is mounted at both places.
    if entry.identity == identity and (entry.root == root or not identity.endswith(":0")):
        return True
    if not (entry.first_commit and _ask(root, "rev-list", "-1", entry.first_commit, "--")):
        return False
    return os.path.lexists(os.path.join(root, ".git")) or _is_same_subfolder(entry, root)


def _is_same_subfolder(entry: Registration, root: str) -> bool:
    """Every folder in a repository has its first commit, so that alone tells nothing."""
    with suppress(OSError), os.scandir(os.path.dirname(root)) as beside:
        if any(_identity_of(each.path) == entry.identity for each in beside if each.path != root):
            return False  # It was renamed.
    tracked = _ask(root, "ls-files", "-z").split("\0")[:-1]
    return any(os.path.lexists(os.path.join(root, path)) for path in tracked)


def _follow(entry: Registration, root: str, identity: str) -> None:
    if entry.root != root:
        Repository(entry.repository).relocate(entry.root, root)
    entry.root, entry.identity = root, identity
    statement = f"UPDATE checkouts SET root = ?, identity = ?, seen = {_NEXT_SEEN} WHERE id = ?"
    with _open(writes=True) as registry:
        registry.run(statement, os.fsencode(root), identity, entry.id)


def _identity_of(folder: str) -> str:
    try:
        status = os.stat(folder)
    except OSError:
        return ""
    return f"{status.st_ino}:{birth_ns(folder, status)}"


def _first_commit(root: str) -> str:
    return _ask(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").strip()


def _worktrees(root: str) -> list[str]:
    """The main one first."""
    fields = _ask(root, "worktree", "list", "--porcelain", "-z").split("\0")
    return [os.path.realpath(field[9:]) for field in fields if field.startswith("worktree ")]


def _ask(root: str, *command: str) -> str:
    from cltree.core.git import run_git

    try:
        return os.fsdecode(run_git(root, *command, timeout=_GIT_SECONDS))
    except CltreeError:
        return ""


def _select(where: str, *values: object) -> list[Registration]:
    with _open() as registry:
        rows = registry.run(f"SELECT * FROM checkouts WHERE {where} ORDER BY seen DESC", *values)
        return [Registration(*row[:-1]) for row in rows]


def _open(*, writes: bool = False) -> Database:
    path = os.path.join(state_dir(), "registry.sqlite")
    return Database(path, _MIGRATIONS, name="the registry of ledgers", writes=writes)
