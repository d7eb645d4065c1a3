import os

import pytest

from tests.hub.team import Clone, git


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    """A `claude`, first on PATH, that prints its arguments and waits."""
    path = tmp_path / "bin/claude"
    path.parent.mkdir()
    path.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo "2.1.358 (Claude Code)"\n'
        'printf "got %s\\n" "$@"; echo stand-in ready; exec cat\n'
    )
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)
    return path


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A clone that has pushed one commit. It is the working folder."""
    remote = tmp_path.resolve() / "remote.git"
    git(tmp_path, "init", "-q", "--bare", remote)
    clone = Clone.of(remote, remote.parent / "shop")
    clone.push({"a.txt": "a\n", "b.txt": "b\n"})
    monkeypatch.chdir(clone.root)
    return clone
