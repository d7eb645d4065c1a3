"""Where a path really leads, and whether cltree may write there."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.wording import printable

MANIFEST = ".cltree/manifest.json"
RECORDS = ".cltree/installed"
OVERRIDES = ".cltree/overrides"
BACKUPS = ".cltree/backups"
PENDING = f"{BACKUPS}/pending.json"
UNFINISHED_WRITE = f".cltree-{'[0-9a-f]' * 12}.new"
AGENT_FOLDERS = frozenset({".agents", ".claude", ".cltree", ".codex", ".cursor"})
HOOK_LISTS = (".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json")
_CAN_RUN = re.compile(
    r"(^|/)(\.(claude|cursor)/(?!rules/)|\.(agents|codex|cltree/hooks)/|\.mcp\.json$)",
    re.IGNORECASE,
)
LARGEST_FILE = 64_000_000


def can_run_code(real: str) -> bool:
    """By where a file is, since a link or a scope can lead harmless text to such a place."""
    return bool(_CAN_RUN.search(real))


def is_manifest(path: str) -> bool:
    return path == MANIFEST or path.startswith(f"{RECORDS}/")


def list_files(root: Path, folder: str, pattern: str) -> list[str]:
    found = (root / real_path(root, folder) if folder else root).glob(pattern)
    return sorted(Path(folder, file.name).as_posix() for file in found if file.is_file())


def check_relative(path: str) -> None:
    parts = path.split("/")
    if "\0" in path or any(part in ("", ".", "..") for part in parts):
        raise CltreeError(f"refusing {printable(path)}: not a plain path inside the project")
    if ".git" in map(str.lower, parts):
        raise CltreeError(f"refusing {printable(path)}: it is inside .git")


def real_path(root: Path, path: str) -> str:
    """The project-relative path with its links followed."""
    check_relative(path)
    top, real = Path(os.path.realpath(root)), Path(os.path.realpath(root / path))
    if not real.is_relative_to(top):
        raise CltreeError(f"refusing {printable(path)}: a link leads it out of the project")
    inside = real.relative_to(top)
    if ".git" in map(str.lower, inside.parts):
        raise CltreeError(f"refusing {printable(path)}: a link leads it into .git")
    return inside.as_posix()


def real_name(root: Path, path: str) -> str:
    """Like real_path, but a link at the end stands for itself."""
    real_path(root, path)
    folder, _, name = path.rpartition("/")
    return Path(real_path(root, folder), name).as_posix() if folder else name


def read_file(root: Path, path: str) -> tuple[bytes, int] | None:
    """The content and mode, or None if there is no such file."""
    file = root / real_path(root, path)
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise CltreeError(f"cannot read {printable(path)}: it is not a regular file")
        if status.st_size > LARGEST_FILE:
            raise CltreeError(f"cannot read {printable(path)}: it is too large")
        return file.read_bytes(), stat.S_IMODE(status.st_mode)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CltreeError(f"cannot read {printable(path)}: {error.strerror}") from None
