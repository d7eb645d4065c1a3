"""What other systems do, tried with Linux's own ways switched off."""

import os
import posix
import shlex
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from cltree.core import file_times, local_socket
from cltree.core.atomic_write import write_atomically
from cltree.hub import supervisor
from cltree.terminal.pane import leader
from cltree.turns.disk import Disk
from cltree.turns.snapshots.attributes import attributes_of, give_attributes

xattr = pytest.importorskip("xattr")


@pytest.fixture
def tagged(tmp_path, monkeypatch):
    for name in ("listxattr", "getxattr", "setxattr", "removexattr"):
        monkeypatch.delattr(os, name, raising=False)
    (file := tmp_path / "file").write_text("old")
    try:
        xattr.setxattr(str(file), "user.tag", b"\0red")
    except OSError:
        pytest.skip("this disk keeps no extended attributes")
    return str(file)


def tags(file):
    return {name: value for name, value in xattr.xattr(file).items() if name.startswith("user.")}


def test_a_write_keeps_extended_attributes(tagged):
    write_atomically(tagged, b"new")
    assert (Path(tagged).read_text(), tags(tagged)) == ("new", {"user.tag": b"\0red"})


def test_a_restore_gives_extended_attributes_back(tagged):
    version = attributes_of(tagged, os.stat(tagged))
    xattr.removexattr(tagged, "user.tag")
    xattr.setxattr(tagged, "user.later", b"blue")
    with open(tagged) as file:
        give_attributes(file.fileno(), version)
    assert tags(tagged) == {"user.tag": b"\0red"}


def test_a_replaced_file_is_given_its_access_list(tmp_path, monkeypatch):
    def copyfile(source, target, flags):
        copied.append((os.read(source, 9), os.read(target, 9), flags))

    copied, disk = [], Disk(str(tmp_path))
    monkeypatch.setattr(posix, "_fcopyfile", copyfile, raising=False)
    (file := tmp_path / "file").write_text("old")
    write_atomically(file, b"new")
    disk.replace("file", disk.version("file"), b"restored")
    assert copied == [(b"old", b"new", 1), (b"new", b"restored", 1)]


def test_the_time_of_birth_comes_from_stat(monkeypatch):
    monkeypatch.setattr(file_times, "_statx", lambda: None)
    assert file_times.birth_ns("file", SimpleNamespace(st_birthtime=1.5)) == 1_500_000_000


def test_a_socket_with_a_long_path_needs_no_proc(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delattr(local_socket._socket, "SO_PEERCRED", raising=False)
    listener = local_socket.listen(path := str(tmp_path / ("long" * 30) / "run.sock"))
    client = local_socket.connect(path, 5)
    client.sendall(b"event")
    client.close()
    served = local_socket.accept(listener)
    assert local_socket.receive_all(served) == b"event"
    served.close()
    listener.close()


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_orphans_end_with_a_command_where_none_can_be_adopted(tmp_path, is_cut_short):
    """This one ignores SIGTERM, has a process group of its own, and loses its parent at once."""
    orphan = "import os, signal, time; os.setpgid(0, 0); signal.signal(15, signal.SIG_IGN)"
    orphan += "; os.symlink(str(os.getpid()), 'pid'); time.sleep(60)"
    script = f"({shlex.join([sys.executable, '-c', orphan])} &)"
    script += "; until [ -L pid ]; do sleep 0.05; done" + "; sleep 60" * is_cut_short
    main = "import ctypes, runpy, sys; ctypes.CDLL = lambda name: None"
    main += "; main = runpy.run_path(sys.argv[1])['main']"
    main += "; sys.exit(main(int(sys.argv[2]), 2, 1000, sys.argv[3:]))"
    lifeline, holding = os.pipe()
    command = [sys.executable, "-c", main, supervisor.__file__, str(lifeline), "sh", "-c", script]
    with open(tmp_path / "log", "w+") as log, open(holding) as held:
        options = {"stdout": log, "pass_fds": [lifeline], "start_new_session": True}
        process = subprocess.Popen(command, cwd=tmp_path, **options)
        os.close(lifeline)
        while not (tmp_path / "pid").is_symlink() and process.poll() is None:
            time.sleep(0.01)
        if is_cut_short:
            held.close()
        assert process.wait() == (143 if is_cut_short else 0)
    assert not is_alive(int(os.readlink(tmp_path / "pid")))


def test_a_program_that_ignores_the_hang_up_is_killed_without_proc(monkeypatch):
    """Nothing then tells which of its job's others are under nohup, so they all live on."""

    def stat(path, real=os.stat, **options):
        if "/fd/" in str(path):
            raise FileNotFoundError(path)
        return real(path, **options)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as child:
        options = {"stdin": subprocess.PIPE, "process_group": child.pid}
        with subprocess.Popen(["cat"], **options) as other:
            monkeypatch.setattr(os, "stat", stat)
            leader._kill_program(child.pid, os.fstat(other.stdin.fileno()))
            assert child.wait() == -9
        assert other.returncode == 0
