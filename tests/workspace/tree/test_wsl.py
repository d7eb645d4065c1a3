"""WSL, as far as its kernel's name and its table of mounts can stand for it."""

import os
import platform
import sys
from types import SimpleNamespace

import psutil
import pytest

from cltree.workspace.tree.watcher import Watcher
from tests.workspace.tree.projects import expect, files, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
RELEASE = "5.15.167.4-microsoft-standard-WSL2"


def kernel_watches():
    count = 0
    for entry in os.scandir("/proc/self/fdinfo"):
        if os.path.exists(entry.path):
            with open(entry.path) as file:
                count += file.read().count("inotify wd:")
    return count


@pytest.mark.parametrize(
    ("folder", "told", "has_events"),
    [
        ("home/project", "", True),
        ("mnt/cd", "", True),
        ("mnt/c/mounted disk/project", "", True),
        ("mnt/c/project", "", False),
        ("mnt/c", "", False),
        ("home/project", "1", False),
        ("mnt/c/project", "False", True),
    ],
)
def test_only_a_windows_drive_is_polled(tmp_path, watch, monkeypatch, folder, told, has_events):
    top = tmp_path.resolve()
    mounts = {"/": "ext4", f"{top}/mnt/c": "9p", f"{top}/mnt/c/mounted disk": "ext4"}
    table = [SimpleNamespace(mountpoint=where, fstype=kind) for where, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    for module in (os, platform):
        monkeypatch.setattr(
            module, "uname", lambda: SimpleNamespace(system="Linux", release=RELEASE)
        )
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", told)
    write(root := top / folder, "old")
    (barriers := top / "barriers").mkdir()
    watcher, before = Watcher(str(root)), kernel_watches()
    watcher.watch_for_barriers(str(barriers))

    live = watch(root, watcher=watcher)
    write(root, "new")
    expect(live, files, {"old", "new"})
    assert (kernel_watches() > before) == has_events
    assert any(watcher.pass_barrier() for _ in range(50)) == has_events
