"""Work in the hub's linked worktrees, and in repositories made inside it."""

import pytest

from tests.hub.test_safety import COMMIT, work_in

PLACES = {"ignored": ".trees/my tree", "elsewhere": "$ELSEWHERE/my tree"}


@pytest.fixture
def hub(user, tmp_path, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", str(tmp_path))
    user.commit({".gitignore": ".trees/\n"})
    return user.synced()


def in_worktree(user, place, script):
    folder = f'"{PLACES[place]}"'
    work_in(user, f"git worktree add -q --detach {folder}; cd {folder}; {script}")


@pytest.mark.parametrize("place", PLACES)
def test_uncommitted_work_in_a_worktree_stops_remove_and_outlasts_a_sync(user, hub, place):
    in_worktree(user, place, "echo work > b.txt; echo work > new.txt")
    user.commit({"b.txt": "mine\n"})
    user.sync()
    done = user.hub("remove")
    assert done.returncode == 1
    assert "my tree/b.txt" in done.said and "my tree/new.txt" in done.said
    assert "my tree/b.txt" in user.hub("pull").said
    assert user.hub("remove", "--force").returncode == 0


@pytest.mark.parametrize("afterwards", ["true", 'rm -r "$PWD"'], ids=["present", "deleted"])
@pytest.mark.parametrize("place", PLACES)
def test_a_commit_in_a_detached_worktree_stops_remove_until_pulled(user, hub, place, afterwards):
    in_worktree(user, place, f"{COMMIT}; {afterwards}")
    user.guarded = []  # A pull adds a branch.
    done = user.hub("remove")
    assert done.returncode == 1 and "worktree my tree" in done.said
    assert user.hub("pull").returncode == 0
    (branch,) = user.git("branch", "--list", "hub-worktree-my-tree-*").split()
    assert user.git("show", f"{branch}:b.txt").strip() == "work"
    assert user.hub("remove").returncode == 0


@pytest.mark.parametrize(
    ("script", "named"),
    [("echo work > b.txt", ".trees/deep/inner/b.txt"), (COMMIT, "commits in .trees/deep/inner")],
)
def test_work_in_an_ignored_inner_repository_stops_remove(user, hub, script, named):
    work_in(user, f"git clone -q . .trees/deep/inner; cd .trees/deep/inner; {script}")
    done = user.hub("remove")
    assert done.returncode == 1 and named in done.said
    assert hub.read(".trees/deep/inner/b.txt") == "work\n"


def test_an_ignored_bare_repository_stops_remove(user, hub):
    work_in(user, "git clone -q --bare . .trees/store")
    done = user.hub("remove")
    assert done.returncode == 1 and "repository .trees/store" in done.said


def test_clean_checkouts_do_not_stop_remove(user, hub):
    work_in(user, "git clone -q . .trees/inner; git worktree add -q --detach .trees/linked")
    assert user.hub("remove").returncode == 0
