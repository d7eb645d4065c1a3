"""The limits on ``.gitignore``, ``.gitattributes`` and the like, which git itself lacks."""

from __future__ import annotations

import os
import stat

from cltree.core.errors import CltreeError

IGNORE_FILE = ".gitignore"
ATTRIBUTES_FILE = ".gitattributes"
LARGEST = 5_000_000


class RuleFileError(CltreeError):
    """Reading this file would hang, or fill the memory."""

    def __init__(self, path: str, problem: str) -> None:
        # Kept out of the hooks' usual path.
        from cltree.core.wording import printable

        super().__init__(printable(f"{os.path.normpath(path)} {problem}"))
        self.path = path


class SlowPatternError(RuleFileError):
    """Git backtracks on one of this file's patterns. cltree's own matcher does not."""


def has_rules(path: str) -> bool:
    """Whether there is such a file to read. One that must not be read raises RuleFileError."""
    is_in_tree = os.path.basename(path) in (IGNORE_FILE, ATTRIBUTES_FILE)
    try:
        status = os.stat(path, follow_symlinks=not is_in_tree)  # As git does.
    except OSError:
        return False
    if stat.S_ISFIFO(status.st_mode):
        raise RuleFileError(path, "is a named pipe, not a file")
    if stat.S_ISCHR(status.st_mode) and not os.path.samefile(path, os.devnull):
        raise RuleFileError(path, "is a device, not a file")
    if stat.S_ISREG(status.st_mode) and status.st_size > LARGEST:
        raise RuleFileError(path, f"is over the limit of {LARGEST // 10**6} MB")
    return stat.S_ISREG(status.st_mode)
