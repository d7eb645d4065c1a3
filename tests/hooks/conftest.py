import pytest

from tests.hooks.events import Agent


@pytest.fixture
def root(tmp_path):
    for name in ("a.txt", "b.txt", "c.txt"):
        (tmp_path / name).write_text(f"old {name}\n")
    return tmp_path


@pytest.fixture
def agent(root):
    return Agent(root)
