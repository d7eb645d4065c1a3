import pytest

from cltree.review.alarms import dismiss, offer, open_alarms
from cltree.turns.history import History
from tests.review.conftest import LONG, Reviewer
from tests.turns.talk import Talk

MINE = LONG.replace("line 10\n", "my own line\n")


@pytest.fixture
def mine(project):
    project.write({"a.txt": MINE, "notes/new.md": "my notes\n", ".env": "KEY=1\n"})
    project.write({".git/info/exclude": ".env\nprog\nbuild/\n", "prog": "x", "build/out": "x"})
    return project


def alarms(project):
    return {alarm.path: alarm.lines for alarm in open_alarms(project.checkout)}


def bring_back(project):
    keys = [alarm.id for alarm in open_alarms(project.checkout)]
    return History(project.checkout).restore(offer(str(project.root), keys).plan)


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("git checkout -- .", {"a.txt": 1}),
        ("git restore a.txt", {"a.txt": 1}),
        ("git reset --hard", {"a.txt": 1}),
        ("git commit -qm x --allow-empty; git reset --hard HEAD~", {"a.txt": 1}),
        ("git stash -q; git stash drop", {"a.txt": 1}),
        ("git clean -fd", {"notes/new.md": 1}),
        ("rm -r notes b.txt", {"notes/new.md": 1}),
        ("echo other > a.txt", {"a.txt": 1}),
        ("rm .env", {".env": 0}),
        ("echo KEY=22 > .env", {".env": 0}),
        ("echo A=1 > .env; echo B=2 >> .env", {".env": 0}),
        ("sed -i d .env; echo done >> log", {".env": 0}),
        ("python3 -c \"open('.env', 'w')\"", {".env": 0}),
        ("python3 -c \"open('.env', 'a').write('B=2')\"", {}),
        ("echo MORE=2 >> .env", {}),
        ("echo MORE=2 2>/dev/null >>.env", {}),
        ("mv .env .env.old", {}),
        ("rm -r build", {}),
        ("mv notes docs; git mv a.txt c.txt", {}),
        ("mv notes ../elsewhere", {}),
        ("sed -i 's/my own line/  my  own\\nline/' a.txt", {}),
        ("git commit -qam mine; rm a.txt", {}),
        ("git stash -u", {}),
        ("sed -i 's/line 20/new/' a.txt", {}),
    ],
)
def test_what_raises_an_alarm(mine, command, lost):
    mine.claude(command)
    assert alarms(mine) == lost
    assert {alarm.command for alarm in open_alarms(mine.checkout)} <= {command}


def test_lines_stay_the_users_through_a_rename_and_a_stash(mine):
    with mine.talk.turn():
        for command in ("git stash", "git stash pop", "mv a.txt c.txt", "mv b.txt d.txt"):
            mine.talk.bash(command)
    assert alarms(mine) == {}
    mine.claude("rm c.txt d.txt")
    assert alarms(mine) == {"c.txt": 1}


@pytest.mark.parametrize("drop", ["git stash drop", "git stash clear"])
def test_a_stash_that_a_later_step_drops_is_lost(mine, drop):
    mine.claude("git stash -u")
    assert alarms(mine) == {}
    mine.claude(drop)
    assert alarms(mine) == {"a.txt": 1, "notes/new.md": 1}
    assert {alarm.command for alarm in open_alarms(mine.checkout)} == {drop}
    bring_back(mine)
    assert (mine.text(), mine.text("notes/new.md")) == (MINE, "my notes\n")


@pytest.mark.parametrize(
    "drop", ["git stash drop", "git stash clear", "git stash pop; git reset --hard; git clean -fd"]
)
def test_the_users_own_stash_comes_back_onto_later_work(mine, drop):
    (mine.root / "logo.png").write_bytes(b"\0image")
    mine.shell("git stash -qu; sed -i 's/line 50/later/' a.txt; git commit -qam later")
    mine.claude(drop)
    assert alarms(mine) == {"a.txt": 1, "notes/new.md": 1, "logo.png": 0}
    mine.shell("git gc -q --prune=now")
    bring_back(mine)
    assert (mine.text(), mine.text("notes/new.md"), mine.text("logo.png")) == (
        MINE.replace("line 50", "later"),
        "my notes\n",
        "\0image",
    )
    assert alarms(mine) == {}


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash pop"],
        ["git stash pop", "mv a.txt c.txt"],
        ["git stash pop && git mv a.txt c.txt && mv notes docs"],
        ["git stash pop; git stash -a", "git stash pop"],
        ["git stash apply", "git commit -qam mine", "git stash drop"],
        [
            "git checkout -b f; git stash apply; git add -f .; git commit -m f",
            "git checkout main",
            "git stash drop",
        ],
        ["git mv a.txt c.txt; git commit -qm renamed", "git stash pop"],
        ["git worktree add -q ../other", "cd ../other; git stash pop"],
        ["git stash list"],
        ["touch new; git stash -u; git stash drop"],
        ["echo more >> b.txt", "git stash", "git stash drop"],
    ],
)
def test_the_users_stash_is_not_lost(mine, commands):
    mine.shell("git stash -qa")
    for command in commands:
        mine.claude(command)
    assert alarms(mine) == {}


def test_a_stash_that_was_applied_and_discarded_is_the_last_copy(mine):
    mine.shell("git stash -q")
    with mine.talk.turn():
        for command in ("git stash apply", "git reset --hard"):
            mine.talk.bash(command)
        assert alarms(mine) == {}
        mine.talk.bash("git stash drop")
        assert alarms(mine) == {"a.txt": 1}


def test_a_stash_whose_lines_were_applied_and_reworded_may_be_dropped(mine):
    mine.shell("git stash -q")
    with mine.talk.turn():
        mine.talk.bash("git stash apply")
        mine.talk.edit("a.txt", "my own line", "a better line")
        mine.talk.bash("git stash drop")
    assert alarms(mine) == {}


def test_a_file_that_is_popped_and_removed_at_once_is_lost(mine):
    mine.shell("git stash -qu")
    mine.claude("git stash pop; rm notes/*.md")
    assert alarms(mine) == {"notes/new.md": 1}


def test_the_question_says_that_a_later_binary_file_would_go(project):
    project.shell("printf '\\0one' | tee gone.png > later.png; git stash -qu")
    project.claude("git stash drop")
    project.write({"later.png": "\0two"})
    keys = [alarm.id for alarm in open_alarms(project.checkout)]
    assert offer(str(project.root), keys).lines == {
        "gone.png": ["+ the whole file"],
        "later.png": ["- the file as it is now", "+ the whole file"],
    }


def test_a_stash_that_the_user_drops_is_no_alarm(mine):
    mine.shell("git stash -q")
    with mine.talk.turn():
        mine.talk.bash("git stash list")
        mine.shell("git stash drop")
        mine.talk.bash("git stash list")
    assert alarms(mine) == {}


def test_a_stash_is_missed_from_a_worktree_too(mine):
    mine.shell("git stash -q; git worktree add -q ../other")
    other = Reviewer(mine.root.parent / "other")
    other.talk = Talk(other)
    other.claude("git stash clear")
    (alarm,) = open_alarms(other.checkout)
    assert (alarm.path, alarm.lines) == ("a.txt", 1)
    dismiss(str(other.root), [alarm.id])
    assert alarms(other) == {}


def test_a_secret_in_a_dropped_stash_is_left_to_git(mine):
    mine.shell("git stash push -qa .env")
    mine.claude("git stash drop")
    (alarm,) = open_alarms(mine.checkout)
    ((path, reason),) = offer(str(mine.root), [alarm.id]).plan.refusals
    assert (path, alarm.is_saved) == (".env", False)
    mine.shell(reason.partition("Try ")[2])
    assert mine.text(".env") == "KEY=1\n"


def test_a_stash_that_was_applied_may_be_dropped(mine):
    for command in ("git stash", "git stash apply", "git stash drop"):
        mine.claude(command)
        assert alarms(mine) == {}


def without(*numbers):
    return "".join(line for at, line in enumerate(LONG.splitlines(True), 1) if at not in numbers)


@pytest.mark.parametrize(
    "commands", [["git checkout -- ."], ["git reset --hard"], ["git stash", "git stash drop"]]
)
def test_a_deletion_is_work_too(project, commands):
    project.write({"a.txt": without(5, 6)})
    project.claude("sed -i '/line 30/d' a.txt")
    for command in commands:
        assert alarms(project) == {}
        project.claude(command)
    (alarm,) = open_alarms(project.checkout)
    assert (alarm.path, alarm.lines, alarm.undoes_deletion) == ("a.txt", 0, True)
    project.claude("sed -i 's/line 50/later/' a.txt")
    bring_back(project)
    assert project.text() == without(5, 6).replace("line 50", "later")
    assert alarms(project) == {}


@pytest.mark.parametrize("is_stashed", [False, True])
def test_a_deletion_comes_back_with_the_lost_lines(project, is_stashed):
    project.write({"a.txt": (text := without(40).replace("line 10\n", "mine\n"))})
    project.shell("git stash -q" if is_stashed else "true")
    project.claude("git stash clear" if is_stashed else "git restore a.txt")
    bring_back(project)
    assert project.text() == text


def test_a_deletion_that_claude_made_or_that_git_keeps_is_no_alarm(project):
    project.claude("sed -i '/line 30/d' a.txt")
    project.claude("git checkout -- .")
    project.write({"a.txt": without(5)})
    for command in (
        "git stash",
        "git stash pop",
        "git commit -qam cut",
        "git checkout HEAD~ a.txt",
    ):
        project.claude(command)
        assert alarms(project) == {}


def test_a_deletion_never_comes_back_over_later_work(project):
    project.write({"a.txt": without(5, 6)})
    project.claude("git checkout -- .")
    (alarm,) = open_alarms(project.checkout)
    project.claude("sed -i 's/^line 5$/later/' a.txt")
    plan = offer(str(project.root), [alarm.id]).plan
    assert (plan.writes, [path for path, _ in plan.refusals]) == ((), ["a.txt"])


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash", "git checkout up", "git stash pop; true", "sed -i '/^[<=>]/d' a.txt"],
        ["git rebase --autostash up; true", "git reset --hard"],
    ],
)
def test_leaving_a_conflict_is_no_alarm(project, commands):
    project.shell("git checkout -qb up; sed -i 's/line 10/theirs/' a.txt; git commit -qam up")
    project.shell("git checkout -q main")
    project.write({"a.txt": without(40).replace("line 10\n", "mine\n")})
    for command in commands:
        project.claude(command)
        assert alarms(project) == {}


def test_cleaning_is_no_alarm(mine):
    with mine.talk.turn():
        mine.talk.bash("make clean", runs="rm -r prog build")
    assert alarms(mine) == {}


def test_a_line_that_was_read_may_be_edited_but_not_discarded(mine):
    mine.talk.read("a.txt")
    mine.talk.read("notes/new.md")
    mine.claude("sed -i 's/my notes/better/' notes/new.md; sed -i 's/line 20/new/' a.txt")
    assert alarms(mine) == {}
    mine.claude("git checkout -- .; rm notes/new.md")
    assert alarms(mine) == {"a.txt": 1}


def test_lines_come_back_in_an_open_turn_and_later_work_stays(mine):
    with mine.talk.turn():
        mine.talk.bash("git checkout -- .; git clean -fd")
        mine.talk.edit("a.txt", "line 50", "later")
        undo = bring_back(mine)
        assert mine.text() == MINE.replace("line 50", "later")
        assert mine.text("notes/new.md") == "my notes\n"
        mine.talk.bash("touch c")
    assert alarms(mine) == {}
    history = History(mine.checkout)
    history.restore(history.plan_restore(undo))
    assert mine.text() == LONG.replace("line 50", "later")


def test_later_work_on_the_same_line_stays_too(mine):
    mine.claude("git checkout -- .")
    mine.claude("sed -i 's/line 10/later/' a.txt")
    bring_back(mine)
    assert mine.text() == LONG.replace("line 10", "my own line\nlater")


def test_an_alarm_stays_until_it_is_dismissed_or_its_lines_are_back(mine):
    mine.claude("git checkout -- .; rm .env")
    secret, _ = open_alarms(mine.checkout)
    assert "no copy" in dict(offer(str(mine.root), [secret.id]).plan.refusals)[".env"]
    dismiss(str(mine.root), [secret.id])
    assert alarms(mine) == {"a.txt": 1}
    mine.write({"a.txt": MINE + "more\n"})
    assert alarms(mine) == {}


def test_a_stash_that_one_command_pops_and_makes_again_is_still_the_users(mine):
    mine.shell("git stash -q")
    mine.claude("git stash pop; git stash")
    assert alarms(mine) == {}
    mine.claude("git stash drop")
    assert alarms(mine) == {"a.txt": 1}


@pytest.mark.parametrize(
    ("before", "commands"),
    [
        ("rm b.txt", ["git checkout -- ."]),
        ("git rm -q b.txt", ["git reset --hard"]),
        ("rm b.txt", ["git stash", "git stash drop"]),
        ("rm b.txt; git stash -q", ["git stash clear"]),
    ],
)
def test_the_deletion_of_a_whole_file_is_work_too(project, before, commands):
    project.shell(before)
    for command in commands:
        assert alarms(project) == {}
        project.claude(command)
    (alarm,) = open_alarms(project.checkout)
    assert (alarm.path, alarm.undoes_deletion, alarm.is_saved) == ("b.txt", True, True)
    undo = bring_back(project)
    assert (alarms(project), (project.root / "b.txt").exists()) == ({}, False)
    project.restore(undo)
    assert project.text("b.txt").startswith("row 1\n")


@pytest.mark.parametrize(
    ("before", "commands"),
    [
        ("true", ["rm b.txt", "git checkout -- ."]),
        ("git rm -q b.txt; git commit -qm gone", ["git checkout HEAD~ b.txt"]),
        ("rm b.txt; git stash -q", ["git stash apply", "git stash drop"]),
    ],
)
def test_a_file_that_comes_back_need_not_be_an_alarm(project, before, commands):
    project.shell(before)
    for command in commands:
        project.claude(command)
    assert alarms(project) == {}


def test_a_file_that_came_back_is_not_deleted_again_with_later_work(project):
    project.shell("rm b.txt")
    project.claude("git checkout -- .")
    (alarm,) = open_alarms(project.checkout)
    project.write({"b.txt": "later"})
    plan = offer(str(project.root), [alarm.id]).plan
    assert (plan.writes, [path for path, _ in plan.refusals]) == ((), ["b.txt"])


@pytest.mark.parametrize(
    ("runs", "lost"),
    [
        ("git checkout -- .", {"a.txt": 1}),
        (": > notes/new.md", {"notes/new.md": 1}),
        ("sed -i 's/my own line/my better line/' a.txt", {}),
    ],
)
def test_a_long_script_is_blamed_only_for_what_a_save_hardly_does(mine, runs, lost):
    with mine.talk.turn():
        mine.talk.bash("./release.sh", runs=runs, seconds=6)
    assert alarms(mine) == lost


@pytest.mark.parametrize(("command", "is_unsure"), [("npm test", True), ("git restore .", False)])
def test_an_alarm_says_whether_the_command_surely_did_it(mine, command, is_unsure):
    with mine.talk.turn():
        mine.talk.bash(command, runs="git restore .", seconds=6)
    assert [alarm.is_unsure for alarm in open_alarms(mine.checkout)] == [is_unsure]


def test_a_save_long_after_a_formatter_has_run_is_no_alarm(mine):
    with mine.talk.turn():
        save = "sleep 2.2; echo better > notes/new.md"
        mine.talk.bash("prettier --write . && npm test", runs=save, seconds=6)
    assert alarms(mine) == {}


def test_a_file_that_is_created_during_the_dialog_of_a_write_is_offered_back(project):
    with project.talk.turn():
        save = lambda: project.write({"new.txt": "mine\n"})  # noqa: E731
        project.talk.write("new.txt", "Claude's\n", in_dialog=save)
    assert alarms(project) == {"new.txt": 1}
