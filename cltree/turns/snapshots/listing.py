"""Which files a project has and which it ignores, as each repository in it says."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from cltree.core.git import GitError, run_git
from cltree.core.rule_files import IGNORE_FILE, SlowPatternError
from cltree.core.task import together
from cltree.workspace.object_store import LONGEST_JOB_SECONDS, GitFolder

_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard")
_STRETCH_BYTES, _FURTHEST_BYTES = 1 << 14, 1 << 19


def names(output: bytes) -> set[bytes]:
    return set(output.split(b"\0")[:-1])


def without_shared_stretches(first: bytes, second: bytes) -> tuple[set[bytes], set[bytes]]:
    """The names in two listings, less stretches that both have. It is far quicker than sets."""
    start, place = max(first.find(b"\0"), 0), 0
    first_rest = [first[:start]]
    second_rest: list[bytes] = []
    while (end := first.find(b"\0", start + _STRETCH_BYTES)) >= 0:
        stretch, found = first[start : end + 1], place
        if not second.startswith(stretch, place):
            found = second.find(stretch, place, place + _FURTHEST_BYTES)
        if found < 0:
            first_rest.append(first[start:end])
        else:
            second_rest.append(second[place:found])
            place = found + end - start
        start = end
    first, second = b"".join([*first_rest, first[start:]]), b"".join([*second_rest, second[place:]])
    return names(first), names(second)


def list_folder(
    index: GitFolder, folder: bytes = b"", *, parts: Sequence[str] = ()
) -> tuple[bytes, set[bytes]]:
    """A listing of the unignored paths, and the ignored ones, in the root or a repository in it.

    An inner repository is one path. An ignored folder is one path, which ends in a slash.
    With `parts`, it has only those files and folders.
    """
    where = os.path.join(index.work_tree, os.fsdecode(folder))
    ask: Callable[..., bytes] = partial(
        run_git, where, timeout=LONGEST_JOB_SECONDS, environment={"GIT_LITERAL_PATHSPECS": "1"}
    )
    if not _has_repository(where, is_root=not folder):
        ask = partial(index.git, index="no-index", work_tree=where)
    try:
        listed, ignored = together(
            lambda: ask(*_UNIGNORED, "--", *parts), lambda: names(ask(*_IGNORED, "--", *parts))
        )
    except SlowPatternError:
        if parts:
            raise GitError("git is too slow to list a part") from None
        return _list_by_patterns(os.path.realpath(where), ask)
    # Git also names a folder that merely holds nothing else, along with what is in it.
    ignored -= {path[: path.rstrip(b"/").rfind(b"/") + 1] for path in ignored}
    return listed, ignored


def _list_by_patterns(root: str, ask: Callable[..., bytes]) -> tuple[bytes, set[bytes]]:
    """The same answer from cltree's own matcher, where git's would take hours."""
    from cltree.core.ignore_rules import entries_of, ignored_among, outer_files, read_rules

    tracked = names(ask("ls-files", "-z"))
    leading = {
        path[: at + 1] for path in tracked for at, byte in enumerate(path) if byte == ord("/")
    }
    listed = set(tracked)
    ignored: set[bytes] = set()
    outer = [each for place in outer_files(root, IGNORE_FILE, ask) for each in read_rules(*place)]
    waiting = [(root, b"", outer, False)]
    while waiting:
        folder, prefix, rules, is_ignored = waiting.pop()
        entries = entries_of(folder)
        if not is_ignored:
            rules = read_rules(os.path.join(folder, IGNORE_FILE), folder) + rules
        matched = set(entries) if is_ignored else ignored_among(rules, folder, entries)
        for name, is_folder in entries.items():
            where, path = os.path.join(folder, name), prefix + os.fsencode(name) + b"/" * is_folder
            is_repository = is_folder and os.path.lexists(os.path.join(where, ".git"))
            if path in tracked or (is_repository and path[:-1] in tracked):
                continue
            if path in leading or (is_folder and not is_repository and name not in matched):
                waiting.append((where, path, rules, name in matched))
            else:
                (ignored if name in matched else listed).add(path)
    return b"".join(path + b"\0" for path in sorted(listed)), ignored


def _has_repository(folder: str, *, is_root: bool) -> bool:
    try:
        answer = run_git(folder, "rev-parse", "--is-inside-work-tree", "--show-prefix")
        if answer == b"true\n\n":
            return True
        # A root that the repository around it ignores would look empty.
        is_inside = is_root and answer.startswith(b"true\n")
        return is_inside and not run_git(folder, "check-ignore", ".", accept=(0, 1))
    except GitError:
        return False
