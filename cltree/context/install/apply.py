"""Carries out a plan, all or nothing.

An error undoes every step. A kill cannot, so the new manifest is first noted as pending: by it
the next plan knows the files already written for cltree's own, and finishes the work.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from cltree.context.install.backups import back_up, prune_backups
from cltree.context.install.draft import Draft, FileChange
from cltree.context.install.manifest import Manifest, load_manifest
from cltree.context.install.plan import InstallPlan
from cltree.context.paths import MANIFEST, OVERRIDES, PENDING, is_manifest, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.wording import printable


def apply_plan(root: Path, plan: InstallPlan, *, retention: int) -> Path | None:
    """Returns the backup, or None if there was nothing to do."""
    if plan.is_empty:
        return None
    try:
        with Lock(root, timeout=0, busy="another cltree is updating this project; try again"):
            _check_unchanged(root, plan)
            backup = back_up(root, plan)
            _carry_out(root, plan, backup)
            prune_backups(root, retention, backup)
    except OSError as error:
        raise CltreeError(printable(f"cannot apply the changes: {error}")) from None
    return backup


def _check_unchanged(root: Path, plan: InstallPlan) -> None:
    """The user may have saved a file while a question was waiting."""
    now = Draft(root, plan.renames)
    for change in plan.changes:
        found = now.file(change.path)
        if (found.path, found.before) != (change.path, change.before):
            raise CltreeError(f"{printable(change.path)} has just changed; run the command again")


def _carry_out(root: Path, plan: InstallPlan, backup: Path) -> None:
    earlier = load_manifest(root, PENDING)
    pending = Manifest(records=[*plan.manifest.records, *(earlier.records if earlier else ())])
    before = earlier.dump() if earlier else None
    note = FileChange(real_path(root, PENDING), before, pending.dump(), None, None)
    undo: list[Callable[[], object]] = []
    try:
        _make(root, note, undo)
        for old, new in plan.renames.items():
            (root / new).parent.mkdir(parents=True, exist_ok=True)
            os.rename(root / old, root / new)
            undo.append(partial(os.rename, root / new, root / old))
        for change in sorted(plan.changes, key=_turn):
            _make(root, change, undo)
    except BaseException as cause:
        try:
            for step in reversed(undo):
                step()
        except (OSError, CltreeError) as error:
            raise CltreeError(f"{cause}; undoing failed too ({error}); see {backup}") from None
        raise
    (root / note.path).unlink()


def _turn(change: FileChange) -> tuple[bool, ...]:
    """A script exists for as long as it is registered, and the manifest comes last."""
    return (
        change.path == MANIFEST,
        is_manifest(change.path),
        change.after is None,
        not change.path.startswith(OVERRIDES),
        change.path.endswith(".json") == (change.after is not None),
    )


def _make(root: Path, change: FileChange, undo: list[Callable[[], object]]) -> None:
    undo.append(partial(_put, root, change.path, change.before, change.mode_before))
    try:
        _put(root, change.path, change.after, change.mode)
    except (OSError, CltreeError):
        undo.pop()  # A failed write leaves the file as it was, but may have made its folder.
        _remove_empty_folders(root, change.path)
        raise


def _put(root: Path, path: str, data: bytes | None, mode: int | None) -> None:
    if data is None:
        (root / path).unlink(missing_ok=True)
        _remove_empty_folders(root, path)
    else:
        write_atomically(root / real_path(root, path), data, mode=mode)


def _remove_empty_folders(root: Path, path: str) -> None:
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()
