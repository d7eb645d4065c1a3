import pytest


@pytest.fixture
def folder(tmp_path):
    """Every line of every file is different, and says where it is."""
    root = tmp_path.resolve() / "project"
    (root / "sub").mkdir(parents=True)
    for name in ("a.py", "b.py", "c d.txt", "sub/e.py"):
        (root / name).write_text("".join(f"{name} line {n};\n" for n in range(1, 21)))
    (root / "empty").touch()
    (root / "link").symlink_to("a.py")
    return root
