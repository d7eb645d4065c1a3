"""Programs on PATH that are links into the project, as ``npm link`` makes them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.hub.place import digest


def relinked(programs: str, parent: Path, redirect: Callable[[str], str]) -> Path | None:
    """A folder to put before `programs`, in which each such program runs its copy instead."""
    targets = {}
    with suppress(OSError), os.scandir(programs) as entries:
        for link in (entry for entry in entries if entry.is_symlink()):
            if (copy := redirect(real := os.path.realpath(link))) != real:
                targets[link.name] = copy
    if not targets:
        return None
    made = parent / f"cltree-links-{digest(repr(sorted(targets.items())))}"
    for name, copy in targets.items():
        # Not a link: the shell would pass over one that dangles, and find the user's.
        script = f'#!/bin/sh\nexec {shlex.quote(copy)} "$@"\n'
        if not (made / name).exists():
            write_atomically(made / name, os.fsencode(script), mode=0o755)
    return made
