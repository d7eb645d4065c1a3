"""A file as a commit has it, in the form that a checkout would give."""

from __future__ import annotations

from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.wording import format_size

LARGEST = 5_000_000
_LFS_POINTER = b"version https://git-lfs."


def committed_content(root: Path, path: str, commit: str = "HEAD") -> bytes | None:
    """None if it lacks the file. Git is asked in the file's own folder: it may be a submodule's."""
    folder = next(parent for parent in (root / path).parents if parent.is_dir())
    name = str((root / path).relative_to(folder))
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    entry = run_git(folder, "ls-tree", "-lz", commit, "--", name, environment=literal).split()
    if not entry or entry[1] != b"blob":
        return None
    if not entry[3].isdigit():
        raise CltreeError(f"{commit}'s copy is missing, or this partial clone has not fetched it")
    if int(entry[3]) > LARGEST:
        raise CltreeError(f"{commit}'s copy is over {format_size(LARGEST)}")
    if entry[0] == b"120000":
        return run_git(folder, "cat-file", "blob", entry[2].decode())
    # Looking never downloads, so LFS leaves a pointer, and its object is read from the disk.
    offline = {"GIT_LFS_SKIP_SMUDGE": "1"}
    data = run_git(folder, "cat-file", "--filters", f"{commit}:./{name}", environment=offline)
    return _large_file(folder, data) if data.startswith(_LFS_POINTER) else data


def _large_file(folder: Path, pointer: bytes) -> bytes:
    name = pointer.partition(b"oid sha256:")[2][:64].decode(errors="replace")
    common = run_git(folder, "rev-parse", "--git-common-dir").rstrip(b"\n").decode()
    stored = folder / common / "lfs" / "objects" / name[:2] / name[2:4] / name
    if not (name.isalnum() and stored.is_file()):
        return pointer
    if stored.stat().st_size > LARGEST:
        raise CltreeError(f"its copy in LFS is over {format_size(LARGEST)}")
    return stored.read_bytes()
