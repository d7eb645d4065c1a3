"""The hub's stored records: JSON objects with a format version."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError

FORMAT_VERSION = 1


class NewerFormatError(CltreeError):
    """A newer cltree wrote the record, so this one must leave it alone."""


def load(path: Path) -> dict[str, Any] | None:
    """The record without its version, or None if it is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        raise CltreeError(f"cannot read {path}: {error.strerror}") from None
    if not isinstance(record, dict) or not isinstance(version := record.pop("version", None), int):
        return None
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path}: version {version} needs a newer cltree; this one reads {FORMAT_VERSION}"
        )
    return record


def store(path: Path, record: dict[str, Any]) -> None:
    write_atomically(path, as_json(record).encode() + b"\n", mode=0o600)


def as_json(record: dict[str, Any]) -> str:
    return json.dumps({"version": FORMAT_VERSION, **record})


def describe(error: CltreeError | OSError) -> str:
    if isinstance(error, CltreeError):
        return str(error)
    return f"cannot use {error.filename or 'the hub'}: {error.strerror or error}"


def some_of(names: list[str], limit: int = 5) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
