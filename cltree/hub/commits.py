"""Reads the commits that a sync brings in, and merges without touching a file."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.git import join_paths, split_paths
from cltree.hub.git import Git, RefusedByGitError
from cltree.hub.journal import masked
from cltree.hub.stored import some_of

ABSENT, SUBMODULE = "000000", "160000"


class ConflictError(CltreeError):
    def __init__(self, label: str, paths: list[str]) -> None:
        super().__init__(f"conflict with {label} in {some_of(paths) or 'a renamed folder'}")
        self.paths = paths


class TreeEntryChange(NamedTuple):
    commit: str
    path: str
    old_mode: str
    old_id: str
    mode: str
    id: str


def list_commits(history: Git, tip: str, known: list[str]) -> list[dict[str, str]]:
    """Those that lead to the tip and to none of the known ones, oldest first."""
    output = history.run(
        *("log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8"),
        *("--format=%H%x00%B%x00%an <%ae>%x00%aI", "--ignore-missing", "--stdin"),
        stdin="\n".join([tip, *(f"^{commit}" for commit in known), ""]).encode(),
    )
    values = [value.rstrip("\n") for value in output.decode(errors="replace").split("\0")[:-1]]
    keys = ("sha", "message", "author", "timestamp")
    values[1::4] = map(masked, values[1::4])
    return [dict(zip(keys, values[at : at + 4], strict=True)) for at in range(0, len(values), 4)]


def changes_in(hub: Git, commits: list[str]) -> list[TreeEntryChange]:
    """For a merge, these are the files that differ from every parent."""
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    return list(_parse(hub.run(*_DIFF, "--root", "-c", "--stdin", stdin=listed))) if listed else []


def changes_between(hub: Git, old: str, new: str) -> list[TreeEntryChange]:
    return list(_parse(hub.run(*_DIFF, old, new, "--")))


def merge_trees(hub: Git, source: Git, local: str, theirs: str, label: str) -> str:
    try:
        with _merge_rules(hub, source, local) as (folder, environment):
            output = hub.run(
                *("merge-tree", "--write-tree", "-z", "--name-only", local, theirs),
                accept=(0, 1),
                start=folder,
                environment=environment,
            )
    except RefusedByGitError as error:
        if "usage:" in error.complaint or "unknown rev --write-tree" in error.complaint:
            raise CltreeError(f"merging {label} needs git 2.38 or later") from None
        raise
    tree, *rest = split_paths(output) or [""]
    if not tree:
        raise CltreeError(f"git could not merge {label}")
    if rest:  # Only a conflict has more: its files, an empty field, then messages.
        raise ConflictError(label, sorted(set(rest[: rest.index("")] if "" in rest else rest)))
    return tree


def commit_as_user(hub: Git, source: Git, tree: str, local: str, theirs: str, message: str) -> str:
    """A merge with the project's identity and signature, which only the hub holds so far."""
    is_signed = source.text("config", "--type=bool", "commit.gpgSign", accept=(0, 1)) == "true"
    made = source.run(
        *("commit-tree", *["-S"] * is_signed, "-p", local, "-p", theirs, tree),
        stdin=os.fsencode(f"{message}\n"),
        environment={"GIT_OBJECT_DIRECTORY": str(hub.folder / ".git" / "objects")},
    )
    return os.fsdecode(made).strip()


def merge(hub: Git, source: Git, local: str, theirs: str, label: str) -> str:
    """The same two commits always give the same merge, so a repeated sync changes nothing."""
    tree = merge_trees(hub, source, local, theirs, label)
    times = hub.text("log", "--no-walk", "--no-show-signature", "--format=%ct", local, theirs, "--")
    latest = max(map(int, times.split()))
    identity = {"NAME": "cltree hub", "EMAIL": "hub@cltree.invalid", "DATE": f"@{latest} +0000"}
    made = hub.run(
        *("commit-tree", "--no-gpg-sign", "-p", local, "-p", theirs, "-m", f"Merge {label}", tree),
        environment={
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in identity.items()
        },
    )
    return os.fsdecode(made).strip()


@contextmanager
def _merge_rules(hub: Git, source: Git, local: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """A working tree with the commit's attributes, and the merge drivers that it holds.

    Git reads them from files, and the hub's own are older or not there yet.
    """
    drivers = (value for name, value in hub.settings if name.endswith(".driver"))
    named = {word.removeprefix("./").split("/")[0] for each in drivers for word in each.split()}
    with tempfile.TemporaryDirectory(prefix="cltree-merge-", dir=hub.folder / ".git") as made:
        folder = Path(made, "files")
        folder.mkdir()
        variables = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": f"{made}/index"}
        wanted = [
            path
            for path in split_paths(hub.run("ls-tree", "-rz", "--name-only", local))
            if path.rpartition("/")[2] == _ATTRIBUTES or path.partition("/")[0] in named
        ]
        if wanted:
            run = partial(hub.run, start=folder, environment=variables)
            run("read-tree", local)
            run("checkout-index", "-z", "--stdin", stdin=join_paths(wanted))
        private = source.folder / source.text("rev-parse", "--git-path", "info/attributes")
        if private.is_file() and not (folder / _ATTRIBUTES).is_symlink():
            with open(folder / _ATTRIBUTES, "ab") as file:
                file.write(b"\n" + private.read_bytes())
        yield folder, variables


_ATTRIBUTES = ".gitattributes"
_DIFF = (
    "diff-tree",
    "-r",
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--ignore-submodules=none",
)


def _parse(output: bytes) -> Iterator[TreeEntryChange]:
    commit, fields = "", iter(split_paths(output))
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        words = field.lstrip(":").split()  # A mode for each side, an id for each, then a letter.
        sides = len(words) // 2
        yield TreeEntryChange(
            commit, next(fields), words[0], words[sides], words[sides - 1], words[-2]
        )
