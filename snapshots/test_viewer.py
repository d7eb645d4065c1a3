import subprocess

import pytest

from cltree_widgets.file_view import FileView
from cltree_widgets.file_view_tints import tints_for
from tests.e2e.app import F2

BEFORE = '''"""What a basket costs."""

from decimal import Decimal

TAX = Decimal("0.20")


class Cart:
    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.items = []

    def add(self, item, count=1):
        # The same item may be added twice.
        self.items.append((item, count))

    def total(self):
        net = sum(item.price for item, _ in self.items)
        print("debug", net)
        return net * (1 + TAX)
'''
AFTER = (
    BEFORE.replace('"0.20")', '"0.21")\nCENT = Decimal("0.01")')
    .replace("item.price for item, _", "item.price * count for item, count")
    .replace('        print("debug", net)\n', "")
    .replace("net * (1 + TAX)", "(net * (1 + TAX)).quantize(CENT)")
)


@pytest.fixture
def view(look, root):
    """Open a changed file, which is the last in the tree, and press keys."""

    def view(keys, until, content=AFTER, size=(100, 26), tints=None):
        file = root / "shop.py"
        file.write_text(BEFORE)
        for command in ("init -q", "add .", "commit -qm Start"):
            subprocess.run(["git", *command.split()], cwd=root, check=True)

        async def steps(user):
            file.write_bytes(content.encode() if isinstance(content, str) else content)
            await user.until(r"(?s)1 changed.*shop.py +~")
            user.app.query_one(FileView).tint(tints)
            await user.press(F2 + "G" + keys, until=until)
            user.app.services.status.notify("")  # Notices pass with time.
            await user.until(r"(?s)\A(?!.*Diffs are)")

        look(steps, size=size, icons=False)

    return view


def test_preview_with_a_selection(view):
    view("pGvkkk", until="4 lines selected")


def test_preview_with_a_search(view):
    view("p/item\rn", until="line 14 of 20")


def test_diff(view):
    view("d}", until="hunk 2 of 2")


def test_tinted_diff_side_by_side(view):
    view("d|", until=r"− TAX.*│.*\+ TAX", size=(140, 28), tints=tints_for((18, 18, 18), None, None))


def test_binary_file(view):
    view("p", until="88 bytes", content=b"\x89PNG\r\n\x1a\n" + bytes(range(80)), size=(80, 16))
