import pytest

from tests.turns.project import Project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve() / "project")
    project.write({name: f"old {name}\n" for name in ("a.txt", "b.txt", "c.txt")})
    return project


@pytest.fixture
def repository(project):
    project.shell("git init -q; git add .; git commit -qm first")
    return project


@pytest.fixture(params=["project", "repository"])
def anywhere(request):
    return request.getfixturevalue(request.param)
