import os
import subprocess
import sys
import time

import pytest

from cltree.core.file_names import is_case_blind
from tests.needs import CHECKOUT, missing
from tests.turns.project import Project
from tests.turns.talk import Talk


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve() / "project")
    project.write({name: f"old {name}\n" for name in ("a.txt", "b.txt", "c.txt")})
    return project


@pytest.fixture
def repository(project):
    project.shell("git init -q; git add .; git commit -qm first")
    return project


@pytest.fixture
def talk(repository):
    return Talk(repository)


@pytest.fixture(params=["project", "repository"])
def anywhere(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def case_blind(tmp_path):
    """An empty project on a disk that ignores case, as a Mac's does."""
    backing, mount = tmp_path / "backing", tmp_path.resolve() / "mount"
    for folder in (backing / "project", mount):
        folder.mkdir(parents=True)
    if is_case_blind(str(backing)):
        yield Project(backing.resolve() / "project")
        return
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("a disk that ignores case needs FUSE")
    command = [sys.executable, CHECKOUT / "tests/case_blind_disk.py", backing, mount]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as disk:
        try:
            while not (mount / "project").exists():
                if disk.poll() is not None:
                    missing(f"cannot mount a disk that ignores case: {disk.stderr.read()[-200:]}")
                time.sleep(0.02)
            yield Project(mount / "project")
        finally:
            disk.terminate()
