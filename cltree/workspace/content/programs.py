"""Runs ripgrep or git grep on a list of files, and reads what it prints."""

from __future__ import annotations

import os
import re
import select
import shutil
import subprocess
from collections import Counter
from collections.abc import Collection, Generator
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection

from cltree.core.errors import CltreeError
from cltree.core.git import started, stream_git
from cltree.workspace.content.model import MOST_IN_A_FILE, Query

_LINE_BYTES, _MOST_NAMED = 4096, 4
_HEAD = re.compile(rb"([^\0]*)\0(\d+)[:\0]")
# The files are already chosen, so git need not open the repository, or read its config.
_NO_REPOSITORY = {"GIT_DIR": os.devnull, "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C.UTF-8"}


class SupersededError(Exception):
    """The app has sent another query."""


def matching_lines(
    root: str, query: Query, paths: Collection[str], app: Connection
) -> Generator[tuple[str, int, str], None, None]:
    """Each one's path, number and start. Closing the iterator ends the program."""
    known, pending, complaint = set(paths), b"", b""
    with _start(root, query, paths) as process:
        assert process.stdout and process.stderr
        output = process.stdout.fileno()
        streams = [output, process.stderr.fileno()]
        while streams:
            ready = select.select([app.fileno(), *streams], [], [])[0][0]
            if ready == app.fileno():
                raise SupersededError
            if not (chunk := os.read(ready, 1 << 16)):
                streams.remove(ready)
            elif ready != output:
                complaint = (complaint + chunk)[-_LINE_BYTES:]
            else:
                pending, start = pending + chunk, 0
                while head := _HEAD.match(pending, start):
                    if (end := pending.find(b"\n", head.end())) < 0:
                        pending = pending[: head.end() + _LINE_BYTES]
                        break
                    path, start = os.fsdecode(head[1]).removeprefix("./"), end + 1
                    while path and path not in known:  # Ripgrep's notes on binary files lead it.
                        path = path.partition("\n")[2].removeprefix("./")
                    text = pending[head.end() : min(end, head.end() + _LINE_BYTES)]
                    if path:
                        yield path, int(head[2]), text.decode(errors="surrogateescape")
                pending = pending[start:]
        if process.wait() not in (0, 1) and complaint:
            raise CltreeError(_cause(complaint.decode(errors="replace"), query))


def _start(
    root: str, query: Query, paths: Collection[str]
) -> AbstractContextManager[subprocess.Popen[bytes]]:
    letters = re.sub(r"\\.", "", query.text) if query.is_regex else query.text
    common = ["--null", "-H", "-n", "--no-heading", "--color=never"]
    common += ["-i"] * (letters == letters.lower()) + ["-F"] * (not query.is_regex)
    if program := shutil.which("rg"):
        limits = (f"--max-count={MOST_IN_A_FILE + 1}", f"--max-columns={_LINE_BYTES}")
        quiet = (
            "--no-config",
            "--no-messages",
            "--no-ignore",
            "--max-columns-preview",
            "--no-mmap",
        )
        names = ("./-" if path == "-" else path for path in paths)  # Else it is standard input.
        argv = [program, *common, *limits, *quiet, f"--regexp={query.text}", "--", *names]
        return started(argv, root)
    options = [
        "--no-index",
        "--no-column",
        "--max-depth=0",
        "-I",
        *common,
        *["-P"] * query.is_regex,
    ]
    return stream_git(
        root,
        "grep",
        *options,
        "-e",
        query.text,
        "--",
        *_pathspecs(paths),
        environment=_NO_REPOSITORY,
    )


def _pathspecs(paths: Collection[str]) -> set[str]:
    """Git tries each on every file, so a folder stands in for many. Other hits are dropped."""
    folders = [path.rpartition("/")[0] for path in paths]
    counts = Counter(filter(None, folders))
    pairs = zip(paths, folders, strict=True)
    return {folder if counts[folder] > _MOST_NAMED else path for path, folder in pairs}


def _cause(complaint: str, query: Query) -> str:
    lines = complaint.strip().splitlines()
    line = next((each for each in lines if each.startswith(("error: ", "fatal: "))), lines[0])
    lead = "Bad pattern" if query.is_regex else "Cannot search"
    return f"{lead}: {line.rpartition(': ')[2]}"
