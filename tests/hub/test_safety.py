"""Less obvious places where a hub holds work, and less obvious ways out of it."""

import os
import shlex
import subprocess

import pytest

from cltree.hub.place import locate
from tests.hub.team import CLTREE, Clone, untouched

COMMIT = "echo work > b.txt; git commit -qam Work"
HIDDEN_WORK = {
    "a stash": "echo work > b.txt; git stash -q",
    "another branch": f"git checkout -qb other; {COMMIT}; git checkout -q -",
    "a detached commit": f"git checkout -q --detach; {COMMIT}",
    "a commit that only a tag holds": f"{COMMIT}; git tag kept; git reset -q --hard HEAD^",
    "an edit marked as unchanged": "git update-index --assume-unchanged b.txt; echo work > b.txt",
    "a new file that status hides": "git config status.showUntrackedFiles no; echo work > new.txt",
}


def work_in(user, script):
    subprocess.run(["sh", "-ec", script], cwd=locate(user.root).clone, check=True)


@pytest.mark.parametrize("work", HIDDEN_WORK)
def test_remove_sees_hidden_work(user, work):
    hub = user.synced()
    work_in(user, HIDDEN_WORK[work])
    assert user.hub("remove").returncode == 1
    assert hub.root.is_dir()


def test_an_ignored_file_is_not_overwritten_by_a_commit(user):
    user.commit({".gitignore": "*.env\n"})
    hub = user.synced()
    hub.write({"local.env": "work\n"})
    user.commit({".gitignore": "", "local.env": "committed\n"})
    assert "local.env" in user.sync(status="failed")["said"]
    assert hub.read("local.env") == "work\n"


def test_work_done_after_a_killed_sync_is_kept(user, home):
    hub = user.synced()
    user.commit({"a.txt": "mine\n", "m.stop": "m\n", ".gitattributes": "*.stop filter=stop\n"})
    user.git("config", "--global", "filter.stop.smudge", 'test -z "$SYNC" || kill -9 $SYNC 0; cat')
    prefix = ["sh", "-c", 'SYNC=$$ exec "$@"', "sh"]
    assert user.hub("sync", prefix=prefix, start_new_session=True).returncode < 0
    work = {"a.txt": "work\n", "b.txt": "work\n", "new.txt": "work\n"}
    hub.write(work)
    user.hub("sync")
    for name in work:  # In place, or set aside.
        assert "work\n" in [path.read_text() for path in home.rglob(name)]


def test_pull_adds_one_branch_and_nothing_else(user):
    hub = user.synced()
    work_in(user, COMMIT)
    user.write({"b.txt": "not committed\n"})
    kept = {name: (user.root / name).read_bytes() for name in (".git/index", ".git/config")}
    refs, head = set(user.git("for-each-ref").splitlines()), user.head()
    hub.git("tag", "made-in-the-hub")
    user.guarded = ()

    assert user.hub("pull").returncode == 0

    [new] = set(user.git("for-each-ref").splitlines()) ^ refs
    assert new.startswith(f"{hub.head()} commit\trefs/heads/")
    assert {name: (user.root / name).read_bytes() for name in kept} == kept
    assert (user.head(), user.read("b.txt")) == (head, "not committed\n")
    assert not (user.root / ".git/FETCH_HEAD").exists()


def test_a_command_run_from_a_hook_works_on_the_hub(user):
    hub = user.synced()
    inherited = {"GIT_DIR": f"{user.root}/.git", "GIT_INDEX_FILE": f"{user.root}/.git/index"}
    assert user.hub("run", "--", "sh", "-ec", COMMIT, env=os.environ | inherited).returncode == 0
    assert hub.git("log", "-1", "--format=%s") == "Work"


def test_a_hub_cannot_push_to_a_url_or_into_the_project(user, remote):
    user.commit({"a.txt": "mine\n"})
    user.synced()
    with untouched(remote):
        for target in (remote, user.root):
            assert user.hub("run", "--", "git", "push", target, "HEAD:refs/heads/x").returncode


def test_the_users_hooks_and_merge_settings_stay_out_of_a_sync(user, teammate, home):
    mine, theirs = user.commit({"a.txt": "mine\n"}), teammate.push({"b.txt": "theirs\n"})
    for name in ("post-checkout", "post-merge", "pre-merge-commit", "reference-transaction"):
        Clone(home).write({f"hooks/{name}": '#!/bin/sh\ntouch "$0.ran"\n'})
        (home / "hooks" / name).chmod(0o755)
    settings = {"core.hooksPath": home / "hooks", "merge.ff": "only", "commit.gpgSign": "true"}
    for name, value in settings.items():
        user.git("config", "--global", name, value)
    assert user.synced().has(mine, theirs)
    assert not list(home.glob("hooks/*.ran"))


def test_a_hub_outlives_the_objects_of_a_project_that_borrows_them(remote, teammate, tmp_path):
    user = Clone.of(remote, tmp_path / "borrower", "--shared")
    hub = user.synced()
    remote.rename(tmp_path / "gone")
    assert hub.git("show", "HEAD:a.txt") == "a"


def test_an_amended_commit_replaces_the_old_one(user):
    old = user.commit({"a.txt": "first\n"})
    user.synced()
    user.git("commit", "-q", "--amend", "-m", "Amended")
    hub = user.synced()
    assert hub.head() == user.head() != old


def test_a_partial_clone(remote, teammate, tmp_path):
    Clone(remote).git("config", "uploadpack.allowFilter", "true")
    teammate.push({"a.txt": "second\n"})
    user = Clone.of(remote.as_uri(), tmp_path / "partial", "--filter=blob:none")
    mine, theirs = user.commit({"a.txt": "mine\n"}), teammate.push({"b.txt": "theirs\n"})
    assert user.synced().has(mine, theirs)


def test_a_partial_clone_that_has_fetched_since_the_last_sync(remote, teammate, tmp_path):
    Clone(remote).git("config", "uploadpack.allowFilter", "true")
    user = Clone.of(remote.as_uri(), tmp_path / "partial", "--filter=blob:none")
    user.synced()
    theirs = teammate.push({"b.txt": "theirs\n"})
    user.git("fetch", "-q")
    assert user.synced().head() == theirs


def test_a_sync_leaves_a_commit_under_way_in_the_hub_alone(user):
    hub = user.synced()
    hub.write({"b.txt": "work\n"})
    # Git holds index.lock for as long as the editor is open.
    sync = shlex.join([CLTREE, "hub", "sync", "-p", str(user.root)])
    with untouched(user.root):
        hub.git("-c", f"core.editor={sync}; echo Work >", "commit", "-qa")
    assert hub.git("show", "HEAD:b.txt") == "work"
    assert hub.is_clean()


def test_an_unpushed_branch_is_not_blamed_for_a_teammates_commit(user, teammate):
    user.git("checkout", "-qb", "unpushed")
    user.commit({".cltree/config.toml": '[hub]\nallowed_extensions = ["txt"]\n'})
    user.synced()
    theirs = teammate.push({"theirs.bin": "theirs\n"})
    user.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
    teammate.push({"b.txt": "later\n"})
    user.git("fetch", "-q")
    assert theirs not in [commit["sha"] for commit in user.sync()["applied_commits"]]


def test_a_filtered_file_is_not_taken_for_work(user):
    for direction in ("clean", "smudge"):
        user.git("config", f"filter.swap.{direction}", "tr ab ba")
    user.commit({".gitattributes": "*.swap filter=swap\n", "file.swap": "a\n"})
    path = Clone(user.sync()["hub_path"]).root / "file.swap"
    assert path.read_text() == "a\n"
    os.utime(path, (0, 0))  # Makes git read it again.
    done = user.hub("remove")
    assert done.returncode == 0, done.said


@pytest.fixture
def with_submodule(user, tmp_path):
    library = Clone(tmp_path / "library")
    library.write({"lib.txt": "lib\n"})
    library.git("init", "-q")
    library.commit({})
    user.git("config", "--global", "protocol.file.allow", "always")
    user.git("submodule", "add", "-q", "../library", "lib")
    user.commit({})
    return user


def test_a_submodule_with_a_relative_url(with_submodule):
    assert with_submodule.synced().read("lib/lib.txt") == "lib\n"


def test_work_in_a_submodule_is_kept(with_submodule):
    hub = with_submodule.synced()
    hub.write({"lib/lib.txt": "work\n"})
    with_submodule.commit({"a.txt": "mine\n"})
    with_submodule.sync(status="failed")
    assert with_submodule.hub("remove").returncode == 1
    assert hub.read("lib/lib.txt") == "work\n"


@pytest.mark.parametrize(
    "keeping", ["git stash -q", "git checkout -qb other; git commit -qam Work; git checkout -q -"]
)
def test_remove_sees_hidden_work_in_a_submodule(with_submodule, keeping):
    with_submodule.synced()
    work_in(with_submodule, f"cd lib; echo work > lib.txt; {keeping}")
    assert with_submodule.hub("remove").returncode == 1


def test_a_submodule_commit_that_a_pulled_branch_needs_is_kept(with_submodule):
    user = with_submodule
    hub = user.synced()
    work_in(user, "cd lib; echo work > lib.txt; git commit -qam Work; cd ..; git commit -qam Bump")
    needed = hub.git("rev-parse", "HEAD:lib")
    user.guarded = ()
    user.hub("pull")
    if user.hub("remove").returncode == 0:
        hub = user
    assert Clone(hub.root / "lib").git("show", f"{needed}:lib.txt") == "work"


def test_remove_sees_files_in_a_submodule_that_could_not_be_fetched(with_submodule, tmp_path):
    (tmp_path / "library").rename(tmp_path / "gone")
    with_submodule.synced().write({"lib/new.txt": "work\n"})
    assert with_submodule.hub("remove").returncode == 1
