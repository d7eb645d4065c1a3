import pytest

from tests.e2e.app import F2

CART = """from prices import price_of


def total(items):
    return sum(price_of(item) for item in items)
"""


@pytest.mark.parametrize("size", [(80, 24), (220, 50)], ids=["80x24", "220x50"])
def test_hits_beside_a_preview(look, root, size):
    (root / "src/cart.py").write_text(CART)
    (root / "src/prices.py").write_text("def price_of(item):\n    return item.price\n")
    (root / "docs/guide.md").write_text("# Prices\n\nCall `price_of` for each item.\n")

    async def steps(user):
        await user.press(F2 + "Fprice_of", "4 hits ")
        await user.press("\x0e\x14", r"(?s)def total.*line 5.*1 picked")

    look(steps, size)
