"""Keeps the hub's tags like the user's. A tag that was made in the hub stays."""

from __future__ import annotations

import os

from cltree.core.git import GitError
from cltree.hub.git import Git
from cltree.hub.remote import Fetcher

_TAGS, _COPIES = "refs/tags/", "refs/cltree/tags/"


def copy_tags(fetcher: Fetcher) -> None:
    hub = fetcher.hub
    (wanted,), (present, copied) = _listed(fetcher.source, _TAGS), _listed(hub, _TAGS, _COPIES)
    if wanted == copied and wanted.keys() <= present.keys():
        return
    ours = {name for name in {*wanted, *copied} if present.get(name) in (None, copied.get(name))}
    deletions = [f"delete {_TAGS}{name}\n" for name in ours - wanted.keys()]
    updates = [f"update {_TAGS}{name} {wanted[name]}\n" for name in ours & wanted.keys()]
    try:
        fetcher.from_source(f"+{_TAGS}*:{_COPIES}*", "--prune")
        for lines in filter(None, (deletions, updates)):
            hub.run("update-ref", "--stdin", stdin=os.fsencode("".join(lines)))
    except GitError as error:
        hub.journal.warn(f"your tags did not all reach the hub: {error}")


def _listed(git: Git, *prefixes: str) -> list[dict[str, str]]:
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).split("\n")
    refs = dict(line.split(" ") for line in lines if line)
    return [
        {name.removeprefix(prefix): sha for name, sha in refs.items() if name.startswith(prefix)}
        for prefix in prefixes
    ]
