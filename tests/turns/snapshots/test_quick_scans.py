"""A step's scan lists only the folders that changed, and must find what a full one does."""

import shlex
from random import Random

import pytest

from cltree.turns.snapshots import scan
from cltree.turns.snapshots.index import locked

FOLDERS = [".", ".", "a", "a/b", "a/b/c", "d", "a/out", "out", "in", "in/x", "*", ":e"]
NAMES = ["f", "g", "x.log", ".env", "b", "out", "[f]"]
ACTIONS = [
    *["mkdir -p {folder}; echo {text} > {path}"] * 8,
    *["rm -rf {path}"] * 3,
    "mkdir -p {path}",
    "rm -rf {folder}",
    "mv {path} {other}",
    "mv {folder} {other}",
    "ln -s a {path}",
    "git add -f {path}",
    "echo g > {folder}/.gitignore",
    "rm {folder}/.gitignore",
    "git init -q {folder}",
]


@pytest.mark.parametrize("seed", range(3))
def test_a_quick_scan_finds_what_a_full_one_does(anywhere, seed, monkeypatch):
    monkeypatch.setattr(scan, "_GIT_CLOCK_TICK", 0)  # Or the rules would be too fresh to trust.
    anywhere.write({".gitignore": "*.log\nout/\n", "a/b/f": "", "d/x.log": "", "a/out/f": ""})
    random = Random(seed)

    def take(is_quick):
        with locked(anywhere.checkout) as index:
            snapshot = scan.take_snapshot(anywhere.checkout, index, is_quick=is_quick)
        return snapshot.tree, dict(snapshot.notes)

    take(False)
    for number in range(40):
        folder, other = (f"./{each}" for each in random.choices(FOLDERS, k=2))
        paths = {
            "path": f"{folder}/{random.choice(NAMES)}",
            "other": f"{other}/f",
            "folder": folder,
        }
        quoted = {name: shlex.quote(path) for name, path in paths.items()}
        script = random.choice(ACTIONS).format(text="x" * number, **quoted)
        anywhere.shell(f"({script}) 2>/dev/null || true")
        assert take(True) == take(False), script
