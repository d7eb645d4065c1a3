"""The hub holds what a merge in the user's own repository would give."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.compatibility.test_migration import release  # noqa: F401
from tests.hub.team import Clone, git
from tests.needs import need_program


def need_git(*version):
    if tuple(map(int, git(".", "version").split()[2].split(".")[:2])) < version:
        pytest.skip(f"this needs git {version[0]}.{version[1]}")


def test_lfs_files_arrive_pushed_or_not(user, teammate, remote):
    need_program("git-lfs")
    for each in (user, teammate):
        each.git("remote", "set-url", "origin", f"file://{remote}")
        each.git("lfs", "install")
    teammate.push({".gitattributes": "*.bin filter=lfs -text\n"})
    user.git("pull", "-q")
    for text in ("first", "second"):
        user.commit({"mine.bin": f"my {text}"})
        teammate.push({"theirs.bin": f"their {text}"})
        hub = user.synced()
        assert "git-lfs" in hub.git("show", "HEAD:mine.bin")
        assert (hub.read("mine.bin"), hub.read("theirs.bin")) == (f"my {text}", f"their {text}")


@pytest.mark.parametrize("history", ["new hub", "old hub", "remote gone"])
def test_a_submodules_unpushed_commit_arrives_or_the_run_fails(user, tmp_path, history):
    user.git("config", "--global", "protocol.file.allow", "always")
    git(tmp_path, "init", "-q", "library")
    Clone(tmp_path / "library").commit({"x": "old"})
    user.git("submodule", "-q", "add", tmp_path / "library", "lib")
    user.commit({})
    if history == "old hub":
        user.synced()
    elif history == "remote gone":
        shutil.rmtree(tmp_path / "library")
    Clone(user.root / "lib").commit({"x": "new"})
    user.commit({})
    for _ in range(2):
        done = user.hub("run", "--", "sh", "-c", "cat lib/x; echo left > lib/x")
        assert done.stdout == "new", done.said
    assert str(user.root) not in git(user.synced().root / "lib", "remote", "-v")

    user.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    user.git("commit", "-qm", "A commit that nobody has")
    done = user.hub("run", "--", "true")
    assert done.returncode == 1 and "submodule is not at its commit in the hub: lib" in done.stderr


@pytest.mark.parametrize("rules", [".gitattributes", "doc/.gitattributes", ".git/info/attributes"])
def test_merge_attributes_apply_on_the_first_sync(user, teammate, rules):
    teammate.push({"doc/CHANGES": "one\n"})
    user.git("pull", "-q")
    user.commit({rules: "CHANGES merge=union\n", "doc/CHANGES": "one\nmine\n"})
    teammate.push({"doc/CHANGES": "one\ntheirs\n"})
    assert user.synced().read("doc/CHANGES") == "one\nmine\ntheirs\n"


def test_a_merge_driver_in_the_project_runs(user, teammate):
    user.git("config", "merge.own.driver", "sh ./tools/merge %A")
    files = {".gitattributes": "a.txt merge=own\n", "tools/merge": "echo merged > $1"}
    user.commit(files | {"a.txt": "mine\n"})
    teammate.push({"a.txt": "theirs\n"})
    assert user.synced().read("a.txt") == "merged\n"


def test_tags_follow_the_users_and_the_remotes(user, teammate):
    user.git("tag", "-am", "One", "v1")
    user.synced().git("tag", "own")
    teammate.push({"b.txt": "theirs\n"})
    teammate.git("tag", "-am", "Two", "v2")
    teammate.git("push", "-q", "--tags")
    assert user.synced().git("describe") == "v2"
    user.git("pull", "-q")
    for text in ("tagged", "tagged again"):
        user.commit({"a.txt": text})
        user.git("tag", "-fam", "Three", "v3")
        assert user.synced().git("describe") == "v3"
    user.git("tag", "-d", "v1")
    assert user.synced().git("tag").split() == ["own", "v2", "v3"]


@pytest.mark.parametrize("way", ["variable", "--global", "--local"])
def test_the_users_password_program_is_asked(user, teammate, server, tmp_path, monkeypatch, way):
    server.credentials = "word:word"
    user.git("remote", "set-url", "origin", server.url())
    asker = tmp_path / "ask"
    asker.write_text("#!/bin/sh\necho word\n")
    asker.chmod(0o755)
    monkeypatch.delenv("GIT_ASKPASS", raising=False)
    if way == "variable":
        monkeypatch.setenv("GIT_ASKPASS", str(asker))
    else:
        user.git("config", way, "core.askPass", asker)
    theirs = teammate.push({"b.txt": "theirs\n"})
    assert user.synced().head() == theirs


@pytest.mark.parametrize("oddity", ["another owner", "linked objects"])
def test_an_unusual_repository_syncs(user, tmp_path, oddity):
    if oddity == "linked objects":
        (user.root / ".git/objects").rename(tmp_path / "objects")
        (user.root / ".git/objects").symlink_to(tmp_path / "objects")
    elif os.getuid():
        pytest.skip("only root can give a folder away")
    else:
        user.git("config", "--global", "safe.directory", user.root)
        subprocess.run(["chown", "-R", "12345", user.root], check=True)
    for text in ("first", "second"):
        user.commit({"a.txt": text})
        assert user.synced().read("a.txt") == text


def test_a_reftable_lock_that_a_kill_left_is_mended(user):
    need_git(2, 47)
    user.git("config", "--global", "init.defaultRefFormat", "reftable")
    hub = user.synced()
    (hub.root / ".git/reftable/tables.list.lock").touch()
    (hub.root.parent.parent / "under-way").touch()
    mine = user.commit({"a.txt": "mine\n"})
    assert user.synced().head() == mine


def test_a_hook_in_gits_config_stays_out_of_a_sync(user, teammate, tmp_path):
    need_git(2, 54)
    teammate.push({"b.txt": "theirs\n"})
    ran = tmp_path / "ran"
    user.git("config", "--global", "hook.note.command", f"touch {ran}; :")
    for event in ("reference-transaction", "post-index-change"):
        user.git("config", "--global", "--add", "hook.note.event", event)
    for text in ("first", "second"):
        user.commit({"a.txt": text})
        ran.unlink()
        user.sync()
        assert not ran.exists()


def test_a_hub_of_the_last_release_syncs_with_its_work_intact(release, user):  # noqa: F811
    user.commit({".gitignore": "built\n"})
    release.run(user.root, "hub", "sync")
    script = "git branch kept; echo built > built; echo work > b.txt"
    release.run(user.root, "hub", "run", "--", "sh", "-c", script)
    hub = Clone(Path(release.run(user.root, "hub", "path").strip()))
    user.commit({"a.txt": "mine\n"})
    assert "work of its own: b.txt" in user.hub("run", "--", "true").stderr
    hub.git("stash")
    assert user.hub("run", "--", "cat", "a.txt", "built").stdout == "mine\nbuilt\n"
    assert (hub.git("show", "stash:b.txt"), hub.git("branch", "-l", "kept")) == ("work", "kept")
