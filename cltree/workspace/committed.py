"""A file as a commit has it, in the form that a checkout would give."""

from __future__ import annotations

from pathlib import Path

from cltree.core.diff import differences, split_lines
from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.wording import format_size

LARGEST = 5_000_000
LFS_POINTER = b"version https://git-lfs."
_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}


def committed_content(root: Path, path: str, commit: str = "HEAD") -> bytes | None:
    """None if it lacks the file."""
    folder, name = _locate(root, path)
    entry = run_git(folder, "ls-tree", "-lz", commit, "--", name, environment=_LITERAL).split()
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
    return _large_file(folder, data) if data.startswith(LFS_POINTER) else data


def committed_mode(root: Path, path: str, commit: str = "HEAD") -> int:
    """Zero if it lacks the file, or if git is set to ignore modes."""
    folder, name = _locate(root, path)
    entry = run_git(folder, "ls-tree", "-z", commit, "--", name, environment=_LITERAL).split()
    return int(entry[0], 8) if entry and _setting(folder, "core.fileMode") != b"false" else 0


def as_git_compares(root: Path, path: str, committed: bytes, working: bytes) -> bytes:
    """The committed content, with the working file's line ends where git sees no difference."""
    feeds, pairs = ([side.count(end) for side in (committed, working)] for end in (b"\n", b"\r\n"))
    if not any(pairs) or pairs == feeds or b"\0" in working or not is_normalised(root, path):
        return committed
    lines = split_lines(working)
    old, new = (split_lines(side.replace(b"\r\n", b"\n")) for side in (committed, working))
    usual = b"\r\n" if 2 * pairs[1] > feeds[1] else b"\n"
    for was, now in reversed(differences(old, new)):
        lines[now.start : now.stop] = (old[at].replace(b"\n", usual) for at in was)
    return b"".join(lines) if feeds[1] else committed


def is_normalised(root: Path, path: str) -> bool:
    """Whether git would turn the file's line ends into line feeds as it adds it."""
    folder, name = _locate(root, path)
    listed = run_git(folder, "ls-files", "--eol", "-z", "--", name, environment=_LITERAL)
    if not (facts := listed.partition(b"\t")[0].split()):
        return False
    staged, working, attribute = facts[:3]
    if staged in (b"i/crlf", b"i/mixed") or attribute == b"attr/-text":
        return False
    if attribute == b"attr/text":
        return True
    is_on = attribute != b"attr/" or _setting(folder, "core.autocrlf") in (b"true", b"input")
    return is_on and working != b"w/-text"


def _setting(folder: Path, name: str) -> bytes:
    value = run_git(folder, "config", "--type=bool-or-str", name, accept=(0, 1))
    return value.strip().lower()


def _locate(root: Path, path: str) -> tuple[Path, str]:
    """Git is asked in the file's own folder: it may be a submodule's."""
    folder = next(parent for parent in (root / path).parents if parent.is_dir())
    return folder, str((root / path).relative_to(folder))


def _large_file(folder: Path, pointer: bytes) -> bytes:
    name = pointer.partition(b"oid sha256:")[2][:64].decode(errors="replace")
    common = run_git(folder, "rev-parse", "--git-common-dir").rstrip(b"\n").decode()
    stored = folder / common / "lfs" / "objects" / name[:2] / name[2:4] / name
    if not (name.isalnum() and stored.is_file()):
        return pointer
    if stored.stat().st_size > LARGEST:
        raise CltreeError(f"its copy in LFS is over {format_size(LARGEST)}")
    return stored.read_bytes()
