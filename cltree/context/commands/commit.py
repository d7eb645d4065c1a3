"""The offer to commit what `init` wrote, and nothing of the user's with it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from cltree.context.commands import prompts
from cltree.context.uncommitted import uncommitted
from cltree.core.git import GitError, join_paths, run_git
from cltree.core.wording import counted, printable

_BOOKKEEPING = (".cltree/manifest.json", ".cltree/.gitignore")
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def offer_to_commit(
    root: Path, written: Collection[str], renames: Mapping[str, str], changed_before: set[str]
) -> None:
    own = {*written, *_BOOKKEEPING, *renames, *renames.values()}
    changed = {path for path in uncommitted(root) or () if _is_within(path, own)}
    # A skill that held uncommitted work still holds it under its new name.
    moved = {
        new for old, new in renames.items() if any(_is_within(p, {old}) for p in changed_before)
    }
    mixed = {path for path in changed if path in changed_before or _is_within(path, moved)}
    for path in sorted(mixed):
        print(f"{printable(path)} also holds your uncommitted work, so commit it yourself.")
    paths = sorted(changed - mixed)
    if not paths or not prompts.confirm(f"Commit the {counted(len(paths), 'file')} written?"):
        return
    pathspecs = join_paths(f":(literal){path}" for path in paths)
    try:
        run_git(root, "add", *_FROM_STDIN, stdin=pathspecs, trusted=True)
        message = "Add agent context files"
        run_git(root, "commit", "-m", message, *_FROM_STDIN, stdin=pathspecs, trusted=True)
    except GitError as error:
        raise GitError(f"the files are written, but not committed: {error}") from None
    print("Committed.")


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or any(str(parent) in places for parent in PurePosixPath(path).parents)
