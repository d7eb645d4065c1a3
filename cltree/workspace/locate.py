"""Finds the project that a command is about."""

from __future__ import annotations

import os
from pathlib import Path

from cltree.commands.arguments import project_root
from cltree.workspace.checkout import Checkout


def find_project(path: str | None) -> Path:
    """The given folder, else the nearest project that cltree knows, else git's root, else here."""
    if path is not None:
        return project_root(path)
    here = project_root(os.curdir)
    for folder in (here, *here.parents):
        if folder != here and folder in (Path.home(), folder.parent):
            break  # One run there must not make it the project of everything below.
        if (checkout := Checkout(folder)).is_known or os.path.isfile(checkout.settings_path):
            return folder
    from cltree.core.git import GitError, run_git

    try:
        top = run_git(here, "rev-parse", "--show-toplevel").removesuffix(b"\n")
    except GitError:
        return here
    return project_root(os.fsdecode(top)) if top else here
