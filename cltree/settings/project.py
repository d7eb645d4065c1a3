"""A project's ``.cltree/config.toml``. It comes with a clone, so nothing in it is ever run.

A new table is a name in `TABLES`, and a reader in the folder that uses it.
"""

from __future__ import annotations

import os

from cltree.settings.file import show, unknown
from cltree.settings.guard import check_guard_table

TABLES = ("guard", "hub")


def project_settings_path(root: str | os.PathLike[str]) -> str:
    return os.path.join(root, ".cltree", "config.toml")


def check_project_table(table: dict[str, object]) -> None:
    """Raise ValueError for any setting that a project may not have."""
    for name in table:
        if name == "protected":
            raise ValueError("protected belongs under [guard]")
        if name == "checks":
            from cltree.settings.checks import WANTED_CHECKS, are_checks

            if not are_checks(table[name]):
                raise ValueError(f"checks must be {WANTED_CHECKS}, not {show(table[name])}")
        elif name not in TABLES:
            raise unknown("project setting", name, [*TABLES, "checks", "version"])
    guard = table.get("guard", {})
    if isinstance(guard, dict) and "mode" in guard:
        raise ValueError("a project cannot set guard.mode; it belongs in your own settings")
    check_guard_table(guard, ("protected",))
