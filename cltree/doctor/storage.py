"""Checks the files that cltree relies on: settings, the state folder and the watch limit."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cltree.commands.arguments import chosen_root
from cltree.core.errors import CltreeError
from cltree.core.state import log_path, make_private, state_dir
from cltree.core.wording import counted
from cltree.doctor.check import Check
from cltree.hub.policy import read_policies
from cltree.settings.file import broken, read_table, settings_path
from cltree.settings.guard import patterns_from
from cltree.settings.project import project_settings_path
from cltree.settings.user import Settings, load_settings
from cltree.workspace.tree.file_list import list_files

WATCH_LIMIT_FILE = Path("/proc/sys/fs/inotify/max_user_watches")
LEAST_FREE_BYTES = 100_000_000
_CORRECT = "correct that file, or move it away"


def check_settings() -> tuple[Settings, Check]:
    """Broken settings give the defaults, so that the other checks still run."""
    try:
        settings = load_settings()
        chosen_root(settings.path, is_flag=False)
    except CltreeError as error:
        return Settings(), Check("settings", "fault", str(error), _CORRECT)
    path = settings_path()
    return settings, Check("settings", "ok", path if os.path.exists(path) else "the defaults")


def check_project_settings(root: Path) -> Iterator[Check]:
    path = project_settings_path(root)
    if not os.path.lexists(path):
        return
    try:
        patterns_from(read_table(path).get("guard", {}))
        read_policies(root, Path())
    except ValueError as error:
        yield Check("settings", "fault", str(broken(path, error)), _CORRECT)
    except CltreeError as error:
        yield Check("settings", "fault", str(error), _CORRECT)
    else:
        yield Check("settings", "ok", path)


def check_state() -> Check:
    folder = state_dir()
    elsewhere = "or set CLTREE_STATE_DIR to another folder"
    try:
        make_private(folder)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b".")
        free = shutil.disk_usage(folder).free
    except OSError as error:
        detail = f"cannot write in {folder}: {error.strerror}"
        return Check("state", "fault", detail, f"make it a writable folder, {elsewhere}")
    if free < LEAST_FREE_BYTES:
        detail = f"{folder} has only {free // 1_000_000} MB free"
        return Check("state", "warning", detail, f"free some space, {elsewhere}")
    if os.path.isfile(log_path()):
        return Check("state", "ok", f"{folder}; faults are logged in {log_path()}")
    return Check("state", "ok", folder)


def check_watches(root: Path, limit_file: Path = WATCH_LIMIT_FILE) -> Check:
    try:
        limit = int(limit_file.read_text())
    except (OSError, ValueError):
        return Check("watches", "skipped", "this system has no inotify limit to read")
    try:
        paths = list_files(root, show_hidden=True, depth=None, on_notice=lambda _: None)
    except CltreeError as error:
        return Check("watches", "skipped", str(error))
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    detail = f"{counted(len(folders), 'folder')} to watch, and the limit is {limit:,}"
    if len(folders) * 2 <= limit:  # Editors and other tools draw on the same allowance.
        return Check("watches", "ok", detail)
    fix = f"sudo sysctl fs.inotify.max_user_watches={max(524_288, len(folders) * 4)}"
    return Check("watches", "warning", f"{detail}; past it, cltree polls", fix)
