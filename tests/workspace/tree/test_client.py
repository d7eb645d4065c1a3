import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from cltree.workspace.tree.client import MOST_RESTARTS, IndexClient
from cltree.workspace.tree.model import ROOT, View
from tests.workspace.tree.projects import write


@pytest.fixture
def workspace(tmp_path):
    write(tmp_path, "a/inner", "file", "junk.log")
    write(tmp_path, ".gitignore", text="*.log")
    workspace = IndexClient(tmp_path, View())
    yield workspace
    workspace.stop()


def kill_worker(workspace):
    pid = workspace.pid
    os.kill(pid, signal.SIGKILL)
    while workspace.pid == pid:
        workspace.receive(1)


def test_root_is_listed_before_the_worker_starts(repository, workspace):
    assert workspace.listings[ROOT].names == ["a", "file"]


def test_only_open_folders_are_held(workspace):
    workspace.start()
    workspace.show(View(frozenset({ROOT, "a"})))
    assert workspace.wait(30)
    assert workspace.listings["a"].names == ["inner"]
    workspace.show(View())
    assert workspace.wait(30)
    assert list(workspace.listings) == [ROOT]


def test_killed_worker_is_replaced_and_takes_up_the_view(workspace):
    workspace.start()
    workspace.show(View(query="inner"))
    kill_worker(workspace)
    assert workspace.wait(30, indexed=True)
    assert [hit.path for hit in workspace.hits] == ["a/inner"]


def test_worker_that_keeps_dying_is_given_up_on(workspace):
    workspace.start()
    for _ in range(MOST_RESTARTS + 1):
        kill_worker(workspace)
    assert workspace.pid is None
    assert workspace.limitation == "the tree is not live"
    assert not workspace.wait(30)


def test_stop_leaves_no_process(workspace):
    workspace.start()
    assert workspace.wait(30, indexed=True)
    pid = workspace.pid
    assert os.getsid(pid) == pid
    workspace.stop()
    assert not psutil.pid_exists(pid)


def test_project_modules_are_not_imported(workspace, tmp_path, monkeypatch):
    write(tmp_path, "watchfiles.py", "cltree/__init__.py", text="raise SystemExit")
    monkeypatch.chdir(tmp_path)
    workspace.start()
    assert workspace.wait(30, indexed=True)


def test_worker_ends_when_the_app_dies_and_the_app_imports_little(tmp_path):
    script = """
import os, sys
import cltree.app.tree.controller
from cltree.workspace.tree.client import IndexClient, View
workspace = IndexClient(sys.argv[1], View())
workspace.start()
assert workspace.wait(30, indexed=True)
print(workspace.pid, *{"watchfiles", "frizbee"} & set(sys.modules), flush=True)
os._exit(0)
"""
    pid, *heavy = subprocess.check_output([sys.executable, "-c", script, tmp_path]).split()
    assert heavy == []
    deadline = time.monotonic() + 20
    while is_running(int(pid)):
        assert time.monotonic() < deadline


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
