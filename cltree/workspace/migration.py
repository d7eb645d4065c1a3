"""Takes over what version 1 stored for a folder: its ledger, turns and hubs.

Each part can be done again, and the rows arrive in one transaction, so a kill loses nothing.
"""

from __future__ import annotations

import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.file_times import birth_ns
from cltree.core.git import run_git, split_paths
from cltree.core.secrets import looks_secret, mask_tokens
from cltree.workspace.object_store import LONGEST_JOB_SECONDS, blob_name
from cltree.workspace.registry import Registration, old_state_of
from cltree.workspace.repository import Repository

_MOST_COMPARED, _LARGEST_COMPARED = 200, 1_000_000
_IGNORED, _UNLISTED = "it was ignored", "it was ignored, and is too large to list"
_SECRET = "it is a secrets file"


def is_unrelated(root: str) -> bool:
    """Version 1 went by the path alone, which a younger and unrelated folder may have now."""
    folder, hubs = map(Path, old_state_of(root))
    results = [*hubs.glob("*/result.json")]
    stored = [path.stat().st_mtime_ns for path in (*folder.glob("turns.sqlite"), *results)]
    if not stored or birth_ns(root, os.stat(root)) <= max(stored):
        return False
    for path in results:
        with suppress(CltreeError, ValueError, LookupError, TypeError):
            run_git(root, "rev-list", "-1", json.loads(path.read_bytes())["local_head_sha"], "--")
            return False
    with suppress(CltreeError):
        saved = [*_saved_files(folder)]
        names = {name for name, _ in saved}
        # One equal file could be a licence, so half of the names must be there too.
        found = sum(os.path.lexists(os.path.join(root, name)) for name in names)
        return 2 * found < len(names) or not any(_holds(root, *file) for file in saved)
    return False


def migrate(entry: Registration) -> None:
    folder, hubs = map(Path, old_state_of(entry.root))
    if hubs.is_dir():
        entry.hubs = hubs.name  # They stay where they are, as their tools hold absolute paths.
    if not folder.is_dir():
        return
    for name in ("ledger", "turns"):
        with _old(folder, name):  # A newer format is refused before anything changes.
            pass
    repository = Repository(entry.repository)
    with repository.store.locked(), repository.database(writes=True) as new:
        if not new.run("SELECT 1 FROM checkouts WHERE id = ?", entry.id).fetchone():
            _link_objects(folder / "turns.git/objects", Path(repository.store.folder, "objects"))
            new.insert("checkouts", id=entry.id)
            with _old(folder, "ledger") as ledger:
                _copy_ledger(ledger, new, entry.id)
            with _old(folder, "turns") as turns:
                _copy_turns(turns, new, entry)
    for name in ("turns.sqlite", "ledger.sqlite"):
        (folder / name).unlink(missing_ok=True)
    if not (folder / "turns.sqlite.damaged").exists():
        shutil.rmtree(folder / "turns.git", ignore_errors=True)


def _old(folder: Path, name: str) -> Database:
    return Database(str(folder / f"{name}.sqlite"), {1: ""}, timeout=LONGEST_JOB_SECONDS)


def _rows(database: Database, table: str) -> list[Any]:
    exists = database.run("SELECT 1 FROM sqlite_master WHERE name = ?", table).fetchone()
    return database.run(f"SELECT * FROM {table}").fetchall() if exists else []


def _link_objects(old: Path, new: Path) -> None:
    # Git sees a pack once it has its index.
    for path in sorted(old.glob("*/*"), key=lambda path: path.suffix == ".idx"):
        target = new / path.relative_to(old)
        if not (target.exists() or path.name.startswith("tmp_") or path.parent.name == "info"):
            target.parent.mkdir(exist_ok=True)
            try:
                os.link(path, target)
            except OSError:
                os.replace(shutil.copy(path, target.with_name("tmp_copy")), target)


def _copy_ledger(old: Database, new: Database, checkout: int) -> None:
    conversations = [(*row, checkout) for row in _rows(old, "conversations")]
    columns = "id, run, seen, folder, file, refusal, checkout"
    new.run_each(f"REPLACE INTO conversations ({columns}) VALUES ({'?, ' * 6}?)", conversations)
    new.run_each(f"REPLACE INTO reads VALUES ({'?, ' * 10}NULL, NULL, 0)", _rows(old, "files"))


def _copy_turns(old: Database, new: Database, entry: Registration) -> None:
    checkout, snapshots = entry.id, _copy_snapshots(old, new, entry.id)
    for _, last in _rows(old, "sqlite_sequence"):
        new.run("UPDATE checkouts SET last_turn = ? WHERE id = ?", last, checkout)
    for run, started, key in _rows(old, "runs"):
        new.run("INSERT INTO runs VALUES (?, ?, ?, ?)", checkout, run, started, snapshots[key])
    for number, prompt, *middle, key, _ in _rows(old, "entries"):
        row = number, mask_tokens(prompt.decode()).encode(), *middle, *[snapshots.get(key)] * 2
        new.run(f"INSERT INTO turns VALUES ({'?, ' * 11}0, '{{}}')", checkout, *row)
        found = old.run("SELECT * FROM changes WHERE entry = ?", number).fetchall()
        changes = [(r[1], _version(*r[2:5]), _version(*r[5:8]), r[8]) for r in found]
        for path, before, after, is_outside in changes + _made(entry.root, changes, middle[3]):
            if _is_secret(entry.root, path):  # Version 1 knew fewer such files, and saved the rest.
                before, after = (
                    _version(why_unsaved=_SECRET) if "blob" in json.loads(side) else side
                    for side in (before, after)
                )
            columns = {"checkout": checkout, "turn": number, "path": path, "old": before}
            new.insert(
                "changes", **columns, new=after, author="outside" if is_outside else "claude"
            )


def _is_secret(root: str, path: bytes) -> bool:
    return looks_secret(f"{os.path.basename(root)}/{os.fsdecode(path)}")


def _copy_snapshots(old: Database, new: Database, checkout: int) -> dict[int, int]:
    """Returns their new ids. All notes end with the last, so the next scan starts afresh."""
    texts, keys, earlier = dict(_rows(old, "notes")), {}, dict[str, str]()
    ending = "UPDATE notes SET until = ? WHERE checkout = ? AND path = ? AND until IS NULL"
    for old_key, tree, notes_key in _rows(old, "snapshots"):
        fields = json.loads(texts[notes_key])
        notes = {path: _version(mode) for path, mode in fields["modes"].items()}
        for path in fields["ignored"]:
            notes[path] = _version(why_unsaved=_UNLISTED if path.endswith("/") else _IGNORED)
        for path, (reason, changed) in fields["unsaved"].items():
            notes[path] = _version(why_unsaved=reason, modified=changed)
        columns = {"checkout": checkout, "tree": tree, "umask": fields["umask"], "owner": ""}
        key = keys[old_key] = new.insert("snapshots", **columns)
        for path, _ in earlier.items() - notes.items():
            new.run(ending, key, checkout, os.fsencode(path))
        for path, note in notes.items() - earlier.items():
            new.insert("notes", checkout=checkout, path=os.fsencode(path), since=key, version=note)
        earlier = notes
    new.run_each(ending, [(key + 1, checkout, os.fsencode(path)) for path in earlier])
    return keys


def _version(mode: int = 0, blob: str = "", why_unsaved: str = "", modified: int = 0) -> str:
    fields = {"mode": mode, "blob": blob, "why_unsaved": why_unsaved, "modified": modified}
    return json.dumps({name: value for name, value in fields.items() if value})


def _made(root: str, changes: list[Any], started: int) -> list[Any]:
    """Version 1 noted no folders, so the disk is asked which ones a turn made."""
    made, folders = [], dict[Path, bool]()
    for path, before, _, _ in changes:
        for folder in Path(os.fsdecode(path)).parents[:-1]:
            folders[folder] = folders.get(folder, True) and before == "{}"
    for folder in filter(folders.__getitem__, folders):
        with suppress(OSError):
            status = os.lstat(whole := os.path.join(root, folder))
            if stat.S_ISDIR(status.st_mode) and not 0 < birth_ns(whole, status) < started:
                made.append((os.fsencode(f"{folder}/"), "{}", _version(status.st_mode), False))
    return made


def _saved_files(folder: Path) -> Iterator[tuple[str, str]]:
    """Some of the last snapshot's, and those that turns wrote, each with its blob."""
    with _old(folder, "turns") as turns:
        snapshots, changes = _rows(turns, "snapshots"), _rows(turns, "changes")
    yield from ((os.fsdecode(row[1]), row[6]) for row in changes[-_MOST_COMPARED:])
    for _, tree, _ in snapshots[-1:]:
        store = {"GIT_DIR": str(folder / "turns.git")}
        lines = split_paths(run_git(folder, "ls-tree", "-rz", tree, environment=store))
        for line in lines[:: len(lines) // _MOST_COMPARED + 1]:
            yield line.partition("\t")[2], line[12:52]


def _holds(root: str, name: str, blob: str) -> bool:
    path = Path(root, name)
    with suppress(OSError):
        is_comparable = path.is_file() and 0 < path.stat().st_size < _LARGEST_COMPARED
        return is_comparable and blob_name(path.read_bytes()) == blob
    return False
