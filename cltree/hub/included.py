"""Copies the ignored files that ``.worktreeinclude`` lists. They are written to no log."""

from __future__ import annotations

import hashlib
import os
import tempfile
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.core.git import join_paths, run_git, split_paths
from cltree.core.wording import tell
from cltree.hub.isolation import Roots
from cltree.hub.stored import load, store

LIST = ".worktreeinclude"


def copy_included(roots: Roots, state: Path) -> None:
    record = state / "included.json"
    before: dict[str, str] = (load(record) or {}).get("files", {})
    listed, copied = _listed(roots), {}
    if not (names := {*listed, *before}):
        return
    if (roots.ours / ".git").exists():  # The team may have committed one of them.
        names -= set(split_paths(run_git(roots.ours, "ls-files", "-z")))
    for name in sorted(names):
        source, target = roots.theirs / name, roots.ours / name
        if target.parent.resolve() != target.parent or target.is_symlink() or target.is_dir():
            continue
        present = fingerprint(target)
        if name in listed:
            copied[name] = fingerprint(source)
        if present == copied.get(name, ""):
            continue
        if present and present != before.get(name):
            aside = Path(tempfile.mkdtemp(prefix="aside-", dir=state), target.name)
            tell(f"warning: {name} was changed in the copy; it is now {target.rename(aside)}")
        if name in listed:
            write_atomically(target, source.read_bytes(), mode=source.stat().st_mode & 0o777)
        else:
            target.unlink(missing_ok=True)
    if copied != before:
        store(record, {"files": copied})


def fingerprint(path: Path) -> str:
    if not path.is_file():
        return ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listed(roots: Roots) -> set[str]:
    top = roots.theirs
    if not _is_inside(top / LIST, top) or not os.path.lexists(top / ".git"):
        return set()
    found = split_paths(run_git(top, "ls-files", "-oiz", f"--exclude-from={LIST}"))
    asked = join_paths(f"./{name}" for name in found if _is_inside(top / name, top))
    ignored = run_git(top, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1))
    return {name.removeprefix("./") for name in split_paths(ignored)}


def _is_inside(file: Path, top: Path) -> bool:
    return file.is_file() and file.resolve().is_relative_to(top)
