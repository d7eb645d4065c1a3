import os
import resource
import subprocess
import sys

import pytest

from cltree.errors import CltreeError
from cltree.files import write_atomically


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
    script = "from cltree.files import write_atomically; write_atomically('file', b'x' * 9000)"
    result = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert b"cannot write file: File too large" in result.stderr
    assert file.read_bytes() == b"old content"
    assert sorted(os.listdir(tmp_path)) == ["file", *twins]
