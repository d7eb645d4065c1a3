import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout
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


@pytest.mark.parametrize("root", ["/", "/" + "한" * 85, os.fsdecode(b"/caf\xe9\n")])
def test_any_project_name_gives_a_plain_folder_name(root):
    assert re.fullmatch(r"\w{0,40}-key", state.folder_name(root, "key"), re.ASCII)


def test_unusable_state_folder_is_an_error_except_for_the_log(monkeypatch, tmp_path):
    (tmp_path / "file").write_text("mine")
    monkeypatch.setenv("CLTREE_STATE_DIR", str(tmp_path / "file"))
    state.log("lost")
    with pytest.raises(CltreeError, match=f"cannot use .*{tmp_path}/file"):
        Checkout(tmp_path).register()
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
