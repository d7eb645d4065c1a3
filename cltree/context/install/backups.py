"""A copy of what each apply replaces."""

from __future__ import annotations

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cltree.context.ignored import ignore_backups
from cltree.context.install.plan import InstallPlan
from cltree.context.paths import BACKUPS, UNFINISHED_WRITE, real_path
from cltree.core.atomic_write import write_atomically

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_NAME = re.compile(r"20\d\d[01]\d[0-3]\dT\d{6}\.\d{6}Z")


def list_backups(root: Path) -> list[Path]:
    """Oldest first. Whatever else is in the folder is not cltree's."""
    found = (root / real_path(root, BACKUPS)).glob("*Z")
    return sorted(p for p in found if _NAME.fullmatch(p.name) and p.is_dir() and not p.is_symlink())


def back_up(root: Path, plan: InstallPlan) -> Path:
    ignore_backups(root)
    moment = datetime.now(UTC)
    while (backup := root / real_path(root, BACKUPS) / moment.strftime(_STAMP)).exists():
        moment += timedelta(microseconds=1)
    backup.mkdir(mode=0o700)  # Settings can hold tokens.
    for old in plan.renames:
        (backup / old).parent.mkdir(parents=True, exist_ok=True)
        if (root / old).is_symlink():
            continue  # A copy of the link would lead later copies out of the backup.
        if (root / old).is_dir():
            shutil.copytree(root / old, backup / old, symlinks=True)
        else:
            shutil.copy2(root / old, backup / old)
    for change in plan.changes:
        if change.before is not None and not Path(change.path).match(UNFINISHED_WRITE):
            write_atomically(backup / change.path, change.before, mode=change.mode_before)
    return backup


def prune_backups(root: Path, retention: int, newest: Path) -> None:
    if retention > 0:
        older = [backup for backup in list_backups(root) if backup != newest]
        for backup in older[: max(len(older) - retention + 1, 0)]:
            shutil.rmtree(backup, ignore_errors=True)
