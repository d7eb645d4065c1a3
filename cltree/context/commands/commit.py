"""The offer to commit what `init` wrote, and nothing of the user's with it."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from cltree.context.commands import prompts
from cltree.context.paths import MANIFEST, RECORDS
from cltree.context.uncommitted import uncommitted
from cltree.core.git import GitError, join_paths, run_git, without_repository_variables
from cltree.core.wording import counted, printable

_BOOKKEEPING = (MANIFEST, RECORDS, ".cltree/.gitignore")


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
    try:
        _commit(root, paths)
    except GitError as error:
        raise GitError(f"the files are written, but not committed: {error}") from None
    print("Committed.")


def _commit(root: Path, paths: list[str]) -> None:
    from cltree.hub.running import run_attended  # Slow to import, and scripts never commit.

    with tempfile.NamedTemporaryFile() as listing:
        listing.write(join_paths(f":(literal){path}" for path in paths))
        listing.flush()
        chosen = (f"--pathspec-from-file={listing.name}", "--pathspec-file-nul")
        run_git(root, "add", *chosen, trusted=True)
        # With the terminal and no deadline, since signing or a hook may ask the user something.
        command = ["git", "commit", "--quiet", "-m", "Add agent context files", *chosen]
        if status := run_attended(command, root, without_repository_variables()):
            raise GitError(f"git commit ended with status {status}")


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or any(str(parent) in places for parent in PurePosixPath(path).parents)
