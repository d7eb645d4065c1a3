"""Whether git would merge two checkouts' changes to one file."""

from __future__ import annotations

import os
import tempfile
from collections import Counter

from cltree.conversations.collisions.history import History
from cltree.conversations.collisions.sides import Side
from cltree.core.diff import split_lines
from cltree.core.git import attempt_git

_MOST_RENAME_CANDIDATES = 50


def would_merge(history: History, base: str, path: str, one: Side, other: Side) -> bool | None:
    """None unless each has changed the file, and in a way of its own."""
    old, ours, theirs = history.content(base, path), one.content(path), other.content(path)
    if old in (ours, theirs) or one.has_landed(path) or other.has_landed(path):
        return None
    if old is not None and None in (ours, theirs):
        names = [_name_now(history, base, path, old, side) for side in (one, other)]
        if not all(names) or (path not in names and names[0] != names[1]):
            return False if any(names) else None
        ours, theirs = one.content(names[0]), other.content(names[1])
        if path in names and (old in (ours, theirs) or ours == theirs):
            return True
    if ours == theirs:
        return None
    with tempfile.TemporaryDirectory(prefix="cltree-") as folder:
        for name, data in (("ours", ours), ("old", old), ("theirs", theirs)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(data or b"")
        return not attempt_git(
            folder,
            *("merge-file", "-q", "ours", "old", "theirs"),
            timeout=history.seconds_left(),
            environment={"GIT_DIR": folder},
        ).returncode


def _name_now(history: History, base: str, path: str, old: bytes, side: Side) -> str:
    """Empty if it was deleted. As for git, a rename keeps half of the content."""
    if side.content(path) is not None:
        return path
    name, lines = os.path.basename(path), Counter(split_lines(old))
    likely = sorted(side.changed_since(base), key=lambda new: (os.path.basename(new) != name, new))
    del likely[_MOST_RENAME_CANDIDATES:]
    history.load((commit, new) for commit in (base, side.head) for new in likely)
    shares = {"": 0.5}
    for new in likely:
        if history.content(base, new) is None and (data := side.content(new)):
            kept = lines & Counter(split_lines(data))
            shares[new] = sum(map(len, kept.elements())) / max(len(old), len(data))
    return max(reversed(shares), key=shares.__getitem__)
