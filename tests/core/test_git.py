import os

import pytest

from cltree.core.git import GitError, GitMissingError, hide_credentials, run_git, split_paths


@pytest.fixture
def repository(tmp_path):
    run_git(tmp_path, "init")
    (tmp_path / "한 글\n.txt").write_text("one")
    run_git(tmp_path, "add", ".")
    return tmp_path


def test_variables_of_a_hook_do_not_redirect_it(repository, home, monkeypatch):
    run_git(home, "init", "other")
    monkeypatch.setenv("GIT_DIR", str(home / "other/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(home / "other/index"))
    assert split_paths(run_git(repository, "ls-files", "-z")) == ["한 글\n.txt"]


def test_reading_does_not_rewrite_the_index(repository):
    os.utime(repository / "한 글\n.txt", (1, 1))
    before = (repository / ".git/index").read_bytes()
    run_git(repository, "status", "-z")
    assert (repository / ".git/index").read_bytes() == before


def test_programs_named_by_the_repository_do_not_run(repository, home):
    for setting in ("core.fsmonitor", "diff.external"):
        run_git(repository, "config", setting, f"touch '{home}/ran'; true")
    (repository / "한 글\n.txt").write_text("three")
    run_git(repository, "status", "-z")
    assert b"+three" in run_git(repository, "diff")
    assert not (home / "ran").exists()


def test_failure_names_the_cause(tmp_path):
    with pytest.raises(GitError, match=r"^git status: not a git repository"):
        run_git(tmp_path, "status")


def test_slow_command_is_ended(repository):
    run_git(repository, "config", "alias.slow", "!sleep 600")
    with pytest.raises(GitError, match=r"took more than 0\.1 s"):
        run_git(repository, "slow", timeout=0.1)


def test_missing_git_is_told_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitMissingError):
        run_git(tmp_path, "status")


def test_credentials_are_hidden(repository):
    with pytest.raises(GitError, match=r"https://\*\*\*@host\.invalid") as failure:
        run_git(repository, "add", "https://me:p@ss@host.invalid/a")
    assert "ss@" not in str(failure.value)
    assert hide_credentials("/a?access_token=abc&b=1") == "/a?access_token=***&b=1"
