"""Small real projects, and ways to look at them."""

import os
import subprocess
import time

from cltree.workspace.tree.model import ROOT, Kind, Mark, join


def write(root, *paths, text="text"):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True).stdout


def commit(root):
    git(root, "add", "-A")
    git(root, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Test")


def files_by_git(root, *options):
    listed = os.fsdecode(git(root, *options, "ls-files", "-zco", "--exclude-standard")).split("\0")[
        :-1
    ]
    return {path for path in listed if os.path.lexists(root / path)}


def rows(live, folder=ROOT):
    listing = live.index.listing(folder, show_hidden=True)
    for name, kind, mark in zip(listing.names, listing.kinds, listing.marks, strict=True):
        yield join(folder, name), Kind(kind), Mark(mark)
        if kind == Kind.FOLDER:
            yield from rows(live, join(folder, name))


def files(live):
    return {path for path, kind, mark in rows(live) if kind != Kind.FOLDER and mark != Mark.DELETED}


def marks(live):
    return {path: mark for path, _, mark in rows(live) if mark}


def finish(live):
    while not live.is_indexed:
        live.step()
    return live


def expect(live, look, expected):
    """Let the index work until it shows what is expected."""
    deadline = time.monotonic() + 20
    while look(finish(live)) != expected and time.monotonic() < deadline:
        live.step()
    assert look(live) == expected
