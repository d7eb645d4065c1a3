"""Brings the records of an earlier release up to date, in the caller's transaction."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Sequence
from contextlib import suppress

from cltree.core.file_times import birth_ns
from cltree.turns.model import ABSENT, IGNORED, UNLISTED, Change, Version, folders_of
from cltree.turns.records import Records, title_of
from cltree.turns.snapshot import replace_notes

_RESHAPED = ("changes", "snapshots", "notes")


def upgrade(records: Records, version: int, schema: Sequence[str]) -> None:
    if not version:
        for statement in schema:
            records.run(statement)
        return
    records.run("PRAGMA secure_delete = ON")  # Prompts may hold tokens.
    for table in _RESHAPED:
        records.run(f"ALTER TABLE {table} RENAME TO old_{table}")
        records.run(next(each for each in schema if f"TABLE {table} " in each))
    _move_snapshots(records)
    for entry in records.entries():
        rows = records.run("SELECT * FROM old_changes WHERE entry = ?", entry.number)
        changes = [
            Change(os.fsdecode(row[1]), Version(*row[2:5]), Version(*row[5:8]), bool(row[8]))
            for row in rows
        ]
        records.close(entry.number, changes + _made_folders(records.root, changes, entry.started))
        prompt = title_of(entry.prompt).encode(errors="replace")
        records.update(entry.number, prompt=prompt, ended=entry.ended)
    for table in _RESHAPED:
        records.run(f"DROP TABLE old_{table}")


def _move_snapshots(records: Records) -> None:
    renumbered, earlier = {}, dict[str, Version]()
    rows = "SELECT s.id, tree, json FROM old_snapshots s, old_notes n WHERE n.id = notes ORDER BY 1"
    for key, tree, text in records.run(rows):
        fields = json.loads(text)
        notes = {path: Version(mode) for path, mode in fields["modes"].items()}
        for path in fields["ignored"]:
            notes[path] = Version(why_unsaved=UNLISTED if path.endswith("/") else IGNORED)
        for path, (reason, changed) in fields["unsaved"].items():
            notes[path] = Version(why_unsaved=reason, modified=changed)
        replace_notes(records, earlier, notes)
        statement = "INSERT INTO snapshots VALUES (NULL, ?, 0, ?, '')"
        renumbered[key], earlier = records.run(statement, tree, fields["umask"]).lastrowid, notes
    replace_notes(records, earlier, {})  # So the next scan starts afresh, by today's rules.
    for table in ("entries", "runs"):
        statement = f"UPDATE {table} SET snapshot = ? WHERE snapshot = ?"
        records.run_each(statement, [(new, old) for old, new in renumbered.items()])


def _made_folders(root: str, changes: list[Change], started: int) -> list[Change]:
    """Version 1 noted no folders, so the disk is asked which ones a turn made."""
    made = []
    held = {folder for each in changes if each.old != ABSENT for folder in folders_of(each.path)}
    for folder in {folder for each in changes for folder in folders_of(each.path)} - held:
        with suppress(OSError):
            status = os.lstat(whole := os.path.join(root, folder[:-1]))
            if stat.S_ISDIR(status.st_mode) and not 0 < birth_ns(whole, status) < started:
                made.append(Change(folder, ABSENT, Version(status.st_mode)))
    return made
