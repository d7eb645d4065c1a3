"""Where files under review went when the user renamed them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.review.baselines import Baseline
from cltree.review.contents import Contents
from cltree.review.summaries import renames
from cltree.turns.model import ABSENT, change_time

_MOST_READ = 500
"""Of the files that are new to git, the latest to change. A rename counts as a change."""


def new_names(
    root: str, contents: Contents, gone: Sequence[Baseline], known: Mapping[str, Baseline]
) -> dict[str, str]:
    """Each new path with its old one."""
    with suppress(CltreeError):
        added = "--cached", "--diff-filter=A", "--no-renames", "--relative"
        listed = run_git(root, "diff", "-z", "--name-only", *added)
        listed += run_git(root, "ls-files", "-z", "--others", "--exclude-standard")
        times = {path: change_time(os.path.join(root, path)) for path in split_paths(listed)}
        since = min(each.changed for each in gone)
        recent = sorted((path for path in times if times[path] >= since), key=times.__getitem__)
        pairs = {
            path: (ABSENT, known[path].original if path in known else contents.on_disk(path))
            for path in recent[-_MOST_READ - len(gone) :]
        }
        return renames(contents, pairs | {each.path: (each.latest, ABSENT) for each in gone})
    return {}
