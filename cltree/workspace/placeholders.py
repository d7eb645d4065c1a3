"""What Claude's sandbox puts in a project while a command runs. It is nobody's change.

To keep a command from creating a file such as ``.bashrc``, the sandbox mounts over that name.
The mount point is an empty, read-only file. From inside, it is ``/dev/null``.
"""

from __future__ import annotations

import os
import stat

_CLAUDE_FOLDER = ".claude"
_STAGING_FOLDER = ".cc-writes"  # This one stays afterwards.
_NAMES = frozenset(
    {".bashrc", ".bash_profile", ".profile", ".zshrc", ".zprofile", ".ripgreprc"}
    | {".gitconfig", ".gitmodules", ".mcp.json", ".idea", ".vscode", _CLAUDE_FOLDER}
)


def is_placeholder(path_from_root: str, status: os.stat_result) -> bool:
    """At any depth, as Claude may have moved to a subfolder."""
    mode = status.st_mode
    if stat.S_ISDIR(mode):
        return f"/{path_from_root}".endswith(f"/{_CLAUDE_FOLDER}/{_STAGING_FOLDER}")
    is_mount_point = stat.S_ISREG(mode) and not status.st_size and not mode & 0o222
    return (is_mount_point or stat.S_ISCHR(mode)) and _has_such_a_name(path_from_root)


def is_placeholder_at(path: str) -> bool:
    """Looks at the disk only if the name fits."""
    try:
        return _has_such_a_name(path) and is_placeholder(path, os.lstat(path))
    except OSError:
        return False


def _has_such_a_name(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return name in _NAMES or folder.rpartition("/")[2] == _CLAUDE_FOLDER
