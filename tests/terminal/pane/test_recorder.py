import os

import pytest

from cltree.terminal.pane.recorder import Recorder


@pytest.mark.parametrize("way", ["directly", "symbolic link", "dangling link", "hard link"])
def test_a_recording_is_private_even_in_a_file_that_was_there(tmp_path, way):
    file, link = tmp_path / "file", tmp_path / "link"
    if way != "dangling link":
        file.touch()
        file.chmod(0o644)
    (os.link if way == "hard link" else os.symlink)(file, link)
    Recorder(str(file if way == "directly" else link)).write(b"the conversation")
    assert (file.stat().st_mode & 0o777, file.read_bytes()) == (0o600, b"the conversation")


def test_a_pipe_keeps_its_mode(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    pipe.chmod(0o644)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        Recorder(str(pipe)).write(b"seen")
        assert (reader.read(4), pipe.stat().st_mode & 0o777) == (b"seen", 0o644)
