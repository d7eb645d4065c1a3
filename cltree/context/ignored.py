"""What git ignores. Its text may be copied only to places that git ignores too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cltree.context.paths import BACKUPS, real_name, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import GitError, GitMissingError, join_paths, run_git, split_paths
from cltree.core.wording import printable


def ignored_among(root: Path, paths: Iterable[str]) -> set[str]:
    """A link counts as ignored if it or its target is. A tracked file never does."""
    names = {path: {real_name(root, path), real_path(root, path)} for path in paths}
    ignored = ignored_names(root, {name for both in names.values() for name in both})
    return {path for path, both in names.items() if both & ignored}


def ignored_names(root: Path, names: set[str]) -> set[str]:
    """As ignored_among, but no link is followed."""
    top = Path(os.path.realpath(root))
    if not (names and any(os.path.lexists(folder / ".git") for folder in (top, *top.parents))):
        return set()
    # Git stops at a path that is beyond a link or outside, and cannot track one either.
    folders = {os.path.dirname(name) for name in names if not os.path.isabs(name)}
    plain = {each for each in folders if os.path.realpath(top / each) == str(top / each)}
    unreachable = {name for name in names if os.path.dirname(name) not in plain}
    # A leading colon would be pathspec magic.
    asked = join_paths(f"./{name}" for name in names - unreachable)
    try:
        # With the index, git refuses a path inside a submodule.
        options = ("--no-index", "-z", "--stdin")
        found = run_git(root, "check-ignore", *options, stdin=asked, accept=(0, 1))
        ignored = {name.removeprefix("./") for name in split_paths(found)}
        if ignored:
            ignored -= set(split_paths(run_git(root, "ls-files", "-zci", "--exclude-standard")))
    except GitMissingError:
        return set()
    except GitError as error:
        raise CltreeError(f"cannot tell which files git ignores: {error}") from None
    return ignored | unreachable


def write_ignored(root: Path, path: str, data: bytes, *, mode: int = 0o600) -> None:
    """The file's folder is made to ignore itself, so the user's .gitignore stays as it is."""
    rules = f"{path.rpartition('/')[0]}/.gitignore"
    if not os.path.lexists(root / rules):
        write_atomically(root / real_path(root, rules), b"*\n")
    if (root / path).is_symlink() or not ignored_among(root, [path]):
        raise CltreeError(f"refusing {printable(path)}: it is a link, or git tracks it; remove it")
    write_atomically(root / real_path(root, path), data, mode=mode)


def ignore_backups(root: Path) -> None:
    rules = root / real_path(root, f"{BACKUPS}/.gitignore")
    if not rules.exists():
        write_atomically(rules, b"*\n")


def write_backup(root: Path, path: str, data: bytes) -> None:
    ignore_backups(root)
    if (root / path).is_symlink():  # What it leads to is somebody's work.
        raise CltreeError(f"refusing {printable(path)}: it is a link; remove it")
    write_atomically(root / real_path(root, path), data, mode=0o600)


def rules_to_keep_ignored(root: Path, copies: Mapping[str, str], folder: str) -> str:
    """The lines that the folder's .gitignore needs, so that no copy in it exposes its original."""
    ignored = ignored_names(root, {*copies, *copies.values()})
    exposed = [new for old, new in copies.items() if old in ignored and new not in ignored]
    names = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path.removeprefix(folder)) for path in exposed)
    return "".join(re.sub(r"[\r\n]", "?", name) + "\n" for name in sorted(names))


def with_rules(text: str, rules: str) -> str:
    return text + "\n" * (text[-1:] not in ("", "\n")) + rules
