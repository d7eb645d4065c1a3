import pytest

from tests.hub.git_server import GitServer
from tests.hub.team import Clone, git


@pytest.fixture
def remote(tmp_path):
    path = tmp_path.resolve() / "remote.git"
    git(tmp_path, "init", "-q", "--bare", path)
    return path


@pytest.fixture
def teammate(remote):
    """A clone that has pushed the first commit."""
    clone = Clone.of(remote, remote.parent / "teammate")
    clone.push({"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"})
    return clone


@pytest.fixture
def user(remote, teammate):
    return Clone.of(remote, remote.parent / "project")


@pytest.fixture
def server(remote):
    with GitServer(remote) as server:
        yield server
