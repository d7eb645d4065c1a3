"""The commands that the settings name as checks. They are only ever matched, never run."""

from __future__ import annotations

from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.settings.file import read_table, settings_path

WANTED_CHECKS = 'a list of commands, such as ["./ci.sh"]'


def are_checks(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) and each.strip() for each in value)


def named_checks(project_settings: str) -> list[str]:
    """The user's and the project's. The app and the guard report a file that is broken."""
    named: list[str] = []
    for path in (settings_path(), project_settings):
        with suppress(CltreeError):
            if are_checks(value := read_table(path).get("checks", [])):
                named += value
    return named
