import os

from cltree.core.git import run_git
from cltree.core.state import state_dir
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project


def test_each_way_to_find_the_project_beats_the_one_before(tmp_path, monkeypatch):
    known = tmp_path.resolve()
    here = known / "repository/sub/deep"
    here.mkdir(parents=True)
    monkeypatch.chdir(here)
    assert find_project(None) == here
    run_git(known / "repository", "init", "-q")
    assert find_project(None) == known / "repository"
    assert not os.path.exists(state_dir())
    Checkout(known).register()
    assert find_project(None) == known
    (here.parent / ".cltree").mkdir()
    (here.parent / ".cltree/config.toml").touch()
    assert find_project(None) == here.parent
    assert find_project(".") == here
