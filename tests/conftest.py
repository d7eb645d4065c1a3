import pytest

from tests.real_claude import RealClaude


@pytest.fixture
def claude(tmp_path_factory):
    return RealClaude(tmp_path_factory.mktemp("claude"))
