import pytest

from tests.e2e.app import ENTER, F2

SIZES = pytest.mark.parametrize("size", [(80, 24), (220, 50)], ids=["80x24", "220x50"])
PLAN = """# Charge tax

Add **tax** to `Cart.total`, as [the guide](docs/guide.md) says, and round it to whole cents.

- [x] Read the prices
- [ ] Change the *total*

| Country | Rate |
|---|---|
| France | 20% |

```python
TAX = Decimal("0.20")
```
"""


@SIZES
def test_labels_on_the_paths_in_the_pane(look, size):
    async def steps(user):
        await user.press("see src/cart.py:1, docs/guide.md and gone.py", until="gone.py")
        await user.press(F2 + "o", until="(?s)2src/cart.py.*Open number")

    look(steps, size=size)


@SIZES
def test_rendered_markdown_and_the_field_for_a_line(look, root, size):
    (root / "README.md").write_text(PLAN)

    async def steps(user):
        await user.press(F2 + "Gp", until="Charge tax")
        await user.press("m:5" + ENTER + ":12", until="(?s)rendered.*line 5 of.*:12")

    look(steps, size=size)
