import pytest

from tests.conversations.landing.shop import Shop


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path.resolve() / "shop")
