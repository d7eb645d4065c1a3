import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.core import state
from cltree.core.errors import CltreeError
from tests.needs import CHECKOUT


def test_state_folder_follows_the_environment_and_is_not_created(monkeypatch, tmp_path, home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    assert state.state_dir() == f"{home}/.local/state/cltree"
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert state.state_dir() == f"{tmp_path}/cltree"
    monkeypatch.setenv("CLTREE_STATE_DIR", "own")
    assert state.state_dir() == f"{tmp_path}/own"
    assert not os.listdir(tmp_path)


def test_project_folder_is_private_all_the_way_down(tmp_path):
    folder = Path(state.project_dir(tmp_path))
    assert folder.parent.parent == Path(state.state_dir())
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.parents[:2])] == [0o700] * 3


def test_project_is_known_by_its_real_path(tmp_path):
    for name in ("a/app", "b/app"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "link").symlink_to("a/app")
    assert state.project_dir(tmp_path / "link") == state.project_dir(f"{tmp_path}/a/app/")
    assert state.project_dir(tmp_path / "a/app") != state.project_dir(tmp_path / "b/app")


@pytest.mark.parametrize("root", ["/", "/" + "한" * 85, os.fsdecode(b"/caf\xe9\n")])
def test_any_project_name_gives_a_plain_folder_name(root):
    assert re.fullmatch(r"\w{0,40}-[0-9a-f]{32}", Path(state.project_dir(root)).name, re.ASCII)


def test_unusable_state_folder_is_an_error_except_for_the_log(monkeypatch, tmp_path):
    (tmp_path / "file").write_text("mine")
    monkeypatch.setenv("CLTREE_STATE_DIR", str(tmp_path / "file"))
    state.log("lost")
    with pytest.raises(CltreeError, match="cannot create the state folder"):
        state.project_dir(tmp_path)
    assert (tmp_path / "file").read_text() == "mine"


def test_log_appends_timestamped_entries():
    state.log("first\nmore")
    state.log(os.fsdecode(b"caf\xe9"))
    stamp = r"\d{4}-\d\d-\d\dT\S+ \[\d+\]"
    text = Path(state.log_path()).read_text()
    assert re.fullmatch(rf"{stamp} first\n  more\n{stamp} caf\\udce9\n", text)


def test_log_is_bounded_and_keeps_the_newest_entries():
    for number in range(200):
        state.log(f"{'x' * 100_000} entry {number}")
    kept = "".join(path.read_text() for path in Path(state.state_dir()).iterdir())
    assert "entry 199\n" in kept
    assert len(kept) < 2.1 * state.LOG_LIMIT_BYTES


def test_modules_for_hooks_import_only_what_python_has_loaded():
    code = (
        "import os, sys, time; before = set(sys.modules);"
        "import cltree.core.state, cltree.core.wording;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    output = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=CHECKOUT, text=True)
    assert output.split() == ["cltree"]
