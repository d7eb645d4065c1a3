"""What each checkout has changed, and the files that two of them change."""

import os
import shutil
import subprocess
import time

import pytest

from cltree.conversations.survey import Survey, Surveyor, Work
from cltree.workspace.checkout import Checkout
from tests.conversations.checkouts import (
    API,
    SIGNATURE,
    commit,
    git,
    make_checkouts,
    replace,
    seen_from,
)

TOP, BOTTOM = "sed -i.x 1s/name/who/ api.py; rm *.x", "echo MORE = 1 >> api.py"


@pytest.fixture
def checkouts(tmp_path):
    return make_checkouts(tmp_path / "main")


def both(other, is_clean, path="api.py"):
    return [(path, "both_changed", other, is_clean)]


def test_work_is_commits_since_the_fork_with_all_that_is_uncommitted(checkouts):
    main, one, two = checkouts
    replace(one / "api.py", *SIGNATURE)
    git(one, "mv", "other.py", "renamed.py")
    commit(one)
    (one / "new").mkdir()
    (one / "new/file.py").write_text("a\nb\nc\n")
    (main / "later.py").write_text("later\n")
    commit(main)
    (main / "other.py").unlink()
    os.utime(two / "api.py", (1, 1))
    expected = {str(main): Work(0, 1, 1), str(one): Work(4, 1, 3), str(two): Work()}
    assert [Surveyor(Checkout(root)).look().work for root in checkouts] == [expected] * 3


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "is_clean"),
    [
        (TOP, BOTTOM, True),
        (BOTTOM, "echo OTHER = 2 >> api.py", False),
        (TOP, "sed -i.x 2s/name/1/ api.py; rm *.x", False),
        (TOP, "rm api.py", False),
        (TOP, "mv api.py moved.py", True),
        (TOP, "sed 1s/name/it/ api.py > moved.py; rm api.py", False),
        ("mv api.py a.py", "mv api.py b.py", False),
        ("mv api.py a.py", "rm api.py", False),
        (r"printf '\0a' >> api.py", TOP, False),
        (TOP, TOP, None),
        ("rm api.py", "rm api.py", None),
        ("mv api.py a.py", "mv api.py a.py", None),
        (TOP, "chmod +x api.py", None),
        (TOP, "echo 1 >> other.py", None),
    ],
)
def test_both_change_a_file(checkouts, first, second, is_clean, is_committed):
    _, one, two = checkouts
    for root, command in ((one, first), (two, second)):
        subprocess.run(command, shell=True, cwd=root, check=True)
        if is_committed:
            commit(root)
    assert seen_from(one) == both("two", is_clean) * (is_clean is not None)
    assert seen_from(two) == both("one", is_clean) * (is_clean is not None)
    if is_committed:
        merge = subprocess.run(["git", "merge", "two"], cwd=one, capture_output=True)
        assert (merge.returncode == 0) == (is_clean is not False)
        assert merge.returncode or seen_from(one) == []


@pytest.mark.parametrize("name", ["new.py", "-a\nb*:é.py", ":(glob)x", os.fsdecode(b"\xff.py")])
def test_both_create_a_file(checkouts, name):
    main, one, _ = checkouts
    (one / name).write_text("one\n")
    commit(one)
    (main / name).write_text("main\n")
    assert seen_from(main) == both("one", False, name)
    assert all(each.words.isprintable() for each in Surveyor(Checkout(one)).look().collisions)


def test_a_stacked_branch_collides_only_with_what_came_after_it(checkouts):
    _, one, two = checkouts
    replace(one / "api.py", *SIGNATURE)
    commit(one)
    git(two, "merge", "one")
    replace(two / "api.py", "title", "rank")
    assert seen_from(one) == []
    replace(one / "api.py", "title", "grade")
    assert seen_from(one) == both("two", False)


@pytest.mark.parametrize("landing", ["--no-ff", "--ff-only", "--squash"])
def test_what_has_landed_counts_only_where_it_conflicts(checkouts, landing):
    main, one, two = checkouts
    replace(two / "api.py", *SIGNATURE)
    commit(two)
    replace(one / "api.py", "VALUE_30", "LAST")
    git(main, "merge", landing, "two")
    git(main, "commit", "--allow-empty", "-m", "Land")
    assert seen_from(one) == []
    replace(one / "api.py", "(name)", "(who)")
    assert [seen_from(root) for root in checkouts] == [[], both("main", False), []]


def test_line_ends_that_git_converts_are_no_change(checkouts):
    main, one, two = checkouts
    git(main, "config", "core.autocrlf", "true")
    for root, change in ((one, SIGNATURE), (two, ("VALUE_30", "LAST"))):
        (root / "api.py").write_text(API.replace(*change), newline="\r\n")
    assert seen_from(one) == both("two", True)


def test_a_project_may_be_a_folder_of_the_repository(tmp_path):
    main, one, two = make_checkouts(tmp_path / "main", {"app/api.py": API, "api.py": API})
    for root in (one, two):
        for name in ("api.py", "app/api.py"):
            replace(root / name, "name", root.name)
    commit(two)
    assert seen_from(one / "app") == both("two", False)
    assert Surveyor(Checkout(main / "app")).look().work[str(two / "app")] == Work(1, 1, 1)


def test_deleted_and_broken_worktrees_leave_the_others_in_view(checkouts):
    main, one, two = checkouts
    for root in checkouts:
        replace(root / "api.py", "name", root.name)
    surveyor = Surveyor(Checkout(main))
    assert seen_from(main, surveyor) == both("one", False) + both("two", False)
    (main / ".git/worktrees/two/index").write_text("broken")
    survey = surveyor.look()
    assert (list(survey.problems), len(survey.collisions)) == ([str(two)], 2)
    shutil.rmtree(two)
    assert seen_from(main, surveyor) == both("one", False)
    assert list(surveyor.look().work) == [str(main), str(one)]


def test_a_plain_folder_and_a_repository_with_no_commit(tmp_path):
    (tmp_path / "a.py").write_text("a\n")
    assert Surveyor(Checkout(tmp_path)).look() == Survey()
    git(tmp_path, "init")
    assert Surveyor(Checkout(tmp_path)).look() == Survey({str(tmp_path): Work(1, 0, 1)})


def test_a_look_writes_nothing_and_runs_no_program_of_the_repository(checkouts, tmp_path):
    main, one, two = checkouts
    (main / ".git/info/attributes").write_text("* filter=x diff=x merge=x\n")
    for name in ("filter.x.clean", "diff.x.textconv", "merge.x.driver", "core.fsmonitor"):
        git(main, "config", name, f"touch {tmp_path}/ran; cat")
    for root in (one, two):
        replace(root / "api.py", "name", root.name)
        os.utime(root / "other.py", (1, 1))

    def files():
        return {path: path.stat().st_ctime_ns for path in tmp_path.rglob("*")}

    before = files()
    assert seen_from(one) == both("two", False)
    assert files() == before


def test_with_watches_changes_are_followed_and_a_quiet_look_starts_no_program(
    checkouts, monkeypatch
):
    main, one, two = checkouts
    surveyor = Surveyor(Checkout(main), watches=True)

    def wait_for(expected):
        deadline = time.monotonic() + 20
        while seen_from(one, surveyor) != expected:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    (two / "empty/inner").mkdir(parents=True)
    wait_for([])
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", None)
        assert seen_from(one, surveyor) == []
    (one / "empty/inner").mkdir(parents=True)
    wait_for([])
    for root in (one, two):
        (root / "empty/inner/new.py").write_text(root.name)
    wait_for(both("two", False, "empty/inner/new.py"))
    (two / "empty").rename(two / "moved")
    wait_for([])
    replace(one / "api.py", *SIGNATURE)
    replace(two / "api.py", "VALUE_30", "LAST")
    wait_for(both("two", True))
    replace(two / "api.py", "name", "who")
    commit(two)
    wait_for(both("two", False))
    git(two, "reset", "--hard", "main")
    wait_for([])
    git(main, "worktree", "add", three := main.parent / "three")
    (three / "api.py").unlink()
    wait_for(both("three", False))
    shutil.rmtree(three)
    wait_for([])
    surveyor.close()
