import time

import pytest

from cltree.workspace.tree.live import LiveIndex
from tests.workspace.tree.projects import finish, git


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    return tmp_path


@pytest.fixture(params=["repository", "plain folder"])
def project(request, tmp_path):
    if request.param == "repository":
        git(tmp_path, "init")
    return tmp_path


@pytest.fixture
def watch():
    """Index a folder, and keep watching it until the test ends."""
    started = []

    def start(root, **options):
        started.append(LiveIndex(str(root.resolve()), time.time_ns(), **options))
        return finish(started[-1])

    yield start
    for live in started:
        live.close()
