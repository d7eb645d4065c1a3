import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_bytes(b"old content")
    return tmp_path / "file"


def test_a_reader_never_sees_half_and_the_mode_and_symlink_stay(file, tmp_path):
    file.chmod(0o751)
    (tmp_path / "link").symlink_to("file")
    with file.open("rb") as reader:
        write_atomically(tmp_path / "link", b"new")
        assert reader.read() == b"old content"
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o751)
    assert sorted(os.listdir(tmp_path)) == ["file", "link"]


def test_hard_links_stay_joined(file, tmp_path):
    os.link(file, tmp_path / "twin")
    write_atomically(file, b"new")
    assert (tmp_path / "twin").read_bytes() == b"new"
    assert sorted(os.listdir(tmp_path)) == ["file", "twin"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(file):
    os.chown(file, 1234, 5678)
    write_atomically(file, b"new")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_new_file_gets_its_folders_and_the_usual_or_given_mode(file, tmp_path):
    write_atomically(tmp_path / "a/b", b"new")
    write_atomically(tmp_path / "a/c", b"new", mode=0o700)
    assert (tmp_path / "a/b").stat().st_mode == file.stat().st_mode
    assert (tmp_path / "a/c").stat().st_mode & 0o777 == 0o700


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CltreeError, match="not a regular file"):
        write_atomically(tmp_path / "pipe", b"new")


@pytest.mark.parametrize("twins", [[], ["twin"]])
def test_a_write_that_fails_midway_changes_nothing(file, tmp_path, twins):
    for twin in twins:
        os.link(file, tmp_path / twin)
    script = "from cltree.core.atomic_write import write_atomically;"
    script += "write_atomically('file', b'x' * 9000)"
    result = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert b"cannot write file: File too large" in result.stderr
    assert file.read_bytes() == b"old content"
    assert sorted(os.listdir(tmp_path)) == ["file", *twins]


KILLED_WRITE = """
import os, signal
from cltree.core.atomic_write import write_atomically
pwrite = os.pwrite
def write_half(descriptor, data, start):
    pwrite(descriptor, data[: len(data) // 2], start)
    os.kill(os.getpid(), signal.SIGKILL)
os.pwrite = write_half
write_atomically("file", b"N" * {size})
"""


def kill_a_write(file, size):
    os.link(file, file.with_name("twin"))
    subprocess.run([sys.executable, "-c", KILLED_WRITE.format(size=size)], cwd=file.parent)
    assert file.read_bytes().startswith(b"NN")


def read_twin(folder):
    command = [sys.executable, "-m", "cltree", "read", "twin"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True)


@pytest.mark.parametrize("size", [4, 11, 20_000])
def test_the_next_command_undoes_a_killed_write(file, tmp_path, size):
    kill_a_write(file, size)
    result = read_twin(tmp_path)
    assert result.stdout == file.read_bytes() == b"old content"
    assert b"interrupted" in result.stderr
    assert read_twin(tmp_path).stderr == b""
    assert sorted(os.listdir(tmp_path)) == ["file", "twin"]


@pytest.mark.parametrize("later", [b"mine", b"", b"NNd content, and more", b"NNd"])
def test_what_was_written_after_the_kill_stays(file, tmp_path, later):
    kill_a_write(file, 4)
    file.write_bytes(later)
    kept = read_twin(tmp_path).stderr.partition(b"old content is in ")[2].strip()
    assert file.read_bytes() == later
    assert Path(os.fsdecode(kept)).read_bytes() == b"old content"


def test_a_disk_that_fills_during_a_write_in_place_changes_nothing(file, tmp_path, monkeypatch):
    def run_out(descriptor, data, start):
        monkeypatch.setattr(os, "pwrite", pwrite)
        pwrite(descriptor, data[:5000], start)
        raise OSError(28, "No space left on device")

    os.link(file, tmp_path / "twin")
    pwrite = os.pwrite
    monkeypatch.setattr(os, "pwrite", run_out)
    with pytest.raises(CltreeError, match="No space"):
        write_atomically(file, b"N" * 9000)
    assert file.read_bytes() == b"old content"
