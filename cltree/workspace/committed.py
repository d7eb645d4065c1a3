"""A file as git's HEAD has it."""

from __future__ import annotations

from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.wording import format_size

LARGEST = 5_000_000


def committed_content(root: Path, path: str) -> bytes | None:
    """None if HEAD lacks it. Git is asked in the file's own folder, which may be a submodule's."""
    folder = next(parent for parent in (root / path).parents if parent.is_dir())
    name = str((root / path).relative_to(folder))
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    entry = run_git(folder, "ls-tree", "-lz", "HEAD", "--", name, environment=literal).split()
    if not entry or entry[1] != b"blob":
        return None
    if not entry[3].isdigit():
        raise CltreeError("HEAD's copy is missing, or this partial clone has not fetched it")
    if int(entry[3]) > LARGEST:
        raise CltreeError(f"HEAD's copy is over {format_size(LARGEST)}")
    return run_git(folder, "cat-file", "blob", entry[2].decode())
