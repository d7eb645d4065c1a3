import pytest

from cltree.viewer.reader import Reader
from tests.viewer.reading import as_bytes


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def show(root):
    def show(content, name="a.txt", **diff):
        if content is not None:
            (root / name).write_bytes(as_bytes(content))
        reader = Reader(str(root))
        if diff:
            reader.diff(name, "HEAD", as_bytes(diff["before"]))
        else:
            reader.preview(name)
        return reader

    return show
