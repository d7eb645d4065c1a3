"""Review beside what else happens in git: the index, stashes, rebases and subfolders."""

import pytest

from cltree.review.baselines import load_baselines
from cltree.review.commit import to_commit
from cltree.review.review import Review
from tests.review.conftest import LONG, Reviewer
from tests.review.test_pending import FIFTY, TEN, THIRTY
from tests.turns.talk import Talk


def committed(project, name="a.txt"):
    project.json("commit", "-m", "reviewed")
    return project.shell(f"git show HEAD:./{name}").decode()


def test_a_rejected_hunk_leaves_the_index_too(changed):
    changed.shell("sed -i 's/line 20/staged/' a.txt; git add a.txt; sed -i 's/line 40/mine/' a.txt")
    changed.reject(hunk=1)
    wanted = LONG.replace("line 10", "new 10").replace("line 50", "new 50")
    assert committed(changed) == wanted.replace("line 20", "staged")


@pytest.mark.parametrize(
    "command", ["echo new > c.txt; git add c.txt", "git rm -qf a.txt", "git mv a.txt c.txt"]
)
def test_a_rejected_file_leaves_the_index_too(project, command):
    project.shell("sed -i 's/line 20/mine/' a.txt")
    project.claude(command)
    before, undo = project.shell("git status --porcelain"), project.json("reject", ".")["undo"]
    assert project.shell("git status --porcelain") == b" M a.txt\n"
    project.restore(undo)
    assert project.shell("git status --porcelain") == before


def test_a_held_lock_stops_the_rejection_of_what_is_staged(changed):
    changed.shell("git add .; touch .git/index.lock")
    before, done = changed.text(), changed.run("reject", "a.txt")
    assert (done.returncode, "index.lock" in done.stderr, changed.text()) == (1, True, before)


@pytest.mark.parametrize("name", ["a.txt", "c.txt"])
def test_a_commit_keeps_what_was_staged_over_an_accepted_hunk(project, name):
    project.claude(f"sed 's/line 10/new 10/' a.txt > made; mv made {name}")
    project.accept(name)
    project.claude(f"sed -i 's/new 10/newer/; s/line 30/new 30/' {name}")
    project.json("stage", project.facts(name)[0].id)
    assert committed(project, name) == LONG.replace("line 10", "newer")


def test_what_claude_committed_is_not_offered_for_a_commit(changed):
    changed.claude("git commit -qam mine; echo new > c.txt")
    changed.json("accept", ".")
    assert to_commit(changed.checkout) == [("c.txt", "accepted")]


@pytest.mark.parametrize("between", [":", "git checkout -qb other"])
def test_stashed_hunks_are_pending_when_they_return(changed, between):
    changed.claude("echo new > c.txt; rm b.txt")
    changed.accept(hunk=1)
    before = changed.hunks()
    changed.shell("git stash -qu")
    assert changed.hunks() == {}
    changed.shell(f"{between}; sed -i 's/line 20/mine/' a.txt; git commit -qam mine")
    assert changed.hunks() == {}
    changed.shell("git stash pop -q")
    assert changed.hunks() == before


@pytest.mark.parametrize(
    "command",
    [
        "git commit -q --amend -m reworded",
        "git rebase -q other",
        "git merge -q --no-edit other",
        "git reset -q HEAD~",
        "git branch -m renamed",
    ],
)
def test_rewriting_claudes_commit_accepts_nothing(project, command):
    project.shell("git checkout -qb other; sed -i 's/line 20/theirs/' a.txt; git commit -qam other")
    project.shell("git checkout -q main")
    project.claude("sed -i -E 's/line (10|30|50)/new \\1/' a.txt; git commit -qam mine")
    assert project.hunks()
    project.shell(command)
    assert project.hunks() == {"a.txt": [TEN, THIRTY, FIFTY]}


def test_a_subfolder_commits_its_hunks_and_names_what_is_staged_outside(tmp_path):
    project = Reviewer(tmp_path.resolve() / "sub")
    project.write({"a.txt": LONG})
    project.shell("cd ..; git init -q; git add sub; git commit -qm first; echo x > up; git add up")
    project.talk = Talk(project)
    project.claude("sed -i -E 's/line (10|30)/new \\1/' a.txt")
    project.accept(hunk=0)
    assert to_commit(project.checkout) == [("../up", "staged"), ("a.txt", "accepted")]
    assert committed(project) == LONG.replace("line 10", "new 10")


@pytest.mark.parametrize("name", ["-x [a]*.txt", ":(top)é\n.txt"])
def test_the_first_commit_of_a_file_with_an_odd_name(tmp_path, name):
    project = Reviewer(tmp_path.resolve() / "project")
    project.write({"other": ""})
    project.shell("git init -q")
    project.talk = Talk(project)
    project.claude(f"echo new > './{name}'")
    (facts,) = project.facts(name)
    for action in ("stage", "unstage", "accept"):
        project.json(action, facts.id)
    project.json("commit", "-m", "first")
    assert project.shell("git ls-tree -z --name-only HEAD").decode() == name + "\0"


def test_a_stash_does_not_bring_back_what_was_judged_on_another_branch(project):
    project.shell("echo mine >> b.txt; git stash -q; git branch other")
    project.claude("sed -i 's/line 10/new 10/' a.txt; git commit -qam mine")
    assert project.hunks()
    project.shell("git checkout -q other")
    assert project.hunks() == {}
    project.shell("git checkout -q main")
    project.accept()
    assert project.hunks() == {}


@pytest.mark.parametrize("leave", ["rm a.txt", "git checkout -q a.txt"])
def test_hunks_that_go_and_come_back_are_still_pending(changed, leave):
    changed.shell(f"cp a.txt ../copy; {leave}")
    assert changed.hunks() == {}
    changed.shell("mv ../copy a.txt")
    assert changed.hunks() == {"a.txt": [TEN, THIRTY, FIFTY]}


def test_the_users_file_in_the_place_of_claudes_is_not_pending(project):
    project.claude("echo new > c.txt")
    project.shell("rm c.txt")
    assert project.hunks() == {}
    project.shell("echo mine > c.txt")
    assert project.hunks() == {}


@pytest.mark.parametrize(("leave", "left"), [("git checkout -q a.txt", 0), ("git stash -q", 1)])
def test_only_a_stash_is_waited_for_longer_than_a_week(changed, leave, left):
    changed.shell(leave)
    assert changed.hunks() == {}
    with changed.checkout.database(writes=True) as database:
        database.run("UPDATE baselines SET changed = changed - ?", 8 * 86400 * 10**9)
    assert changed.hunks() == {}
    with changed.records() as records:
        assert len(load_baselines(records)) == left


def test_a_branch_that_claude_made_and_left_has_its_hunks_pending(project):
    with project.talk.turn():
        project.talk.bash("git checkout -qb feature")
        project.talk.bash("sed -i 's/line 10/new 10/' a.txt")
        project.talk.bash("git commit -qam mine; git checkout -q main")
    assert project.hunks() == {}
    project.shell("git checkout -q feature")
    assert project.hunks() == {"a.txt": [TEN]}


def test_a_commit_of_the_lines_alone_leaves_the_mode_pending(project):
    project.claude("chmod +x a.txt; sed -i 's/line 10/new 10/' a.txt")
    project.accept(hunk=0)
    committed(project)
    assert project.hunks() == {"a.txt": [""]}
    project.shell("git commit -qam mode")
    assert project.hunks() == {}


def test_the_question_says_what_is_staged_but_not_accepted(changed):
    changed.shell("echo mine >> b.txt; git add b.txt")
    changed.claude("git add a.txt; sed -i 's/row 10/new 10/' b.txt")
    assert to_commit(changed.checkout) == [("a.txt", "staged, not accepted"), ("b.txt", "staged")]


@pytest.mark.parametrize("is_whole", [False, True])
def test_accepted_hunks_are_committed_after_a_stash(changed, is_whole):
    changed.claude("echo new > c.txt; rm b.txt")
    changed.json("accept", "b.txt", "c.txt")
    changed.accept(hunk=None if is_whole else 1)
    wanted = changed.text() if is_whole else LONG.replace("line 30", "new 30")
    changed.shell("git stash -qu")
    assert Review(changed.checkout).files() == []
    changed.shell("git stash pop -q; sed -i 's/line 20/mine/' a.txt")
    assert committed(changed) == wanted
    assert changed.shell("git ls-tree --name-only HEAD") == b"a.txt\nc.txt\n"


@pytest.mark.parametrize("between", [":", "git stash -qu"])
def test_the_users_edits_to_an_accepted_new_file_stay_out_of_commits(project, between):
    project.claude("seq 40 > c.txt")
    project.accept("c.txt")
    wanted = project.text("c.txt")
    for command in ("echo mine >> c.txt", "sed -i '1i also mine' c.txt", between, "git stash pop"):
        project.shell(f"{command} || true")
        assert project.hunks() == {}
    assert committed(project, "c.txt") == wanted
    project.claude("sed -i 's/^20$/twenty/' c.txt")
    project.accept("c.txt")
    assert committed(project, "c.txt") == wanted.replace("20", "twenty")
    assert project.text("c.txt").count("mine") == 2


@pytest.mark.parametrize("move", ["mv", "git mv"])
def test_the_users_edits_to_a_file_that_claude_renamed_stay_out(project, move):
    project.shell("sed -i 's/line 20/mine/' a.txt")
    project.claude(f"{move} a.txt c.txt; sed -i 's/line 10/new 10/' c.txt")
    project.accept("c.txt")
    project.shell("echo later >> c.txt")
    assert committed(project, "c.txt") == LONG.replace("line 10", "new 10")
    assert project.shell("git ls-tree --name-only HEAD") == b"b.txt\nc.txt\n"
    project.claude("sed -i 's/line 30/new 30/' c.txt")
    project.accept("c.txt")
    assert "mine" not in committed(project, "c.txt")


def test_the_users_untracked_file_is_committed_only_once_staged(changed):
    changed.write({"notes.md": LONG})
    changed.claude("sed -i 's/line 10/new 10/' notes.md")
    changed.json("accept", ".")
    assert to_commit(changed.checkout) == [("a.txt", "accepted")]
    changed.shell("git add notes.md")
    assert committed(changed, "notes.md") == changed.text("notes.md")


@pytest.mark.parametrize("has_looked", [False, True])
@pytest.mark.parametrize("command", ["mv a.txt c.txt", "git mv a.txt c.txt; echo mine >> c.txt"])
def test_hunks_follow_a_file_that_the_user_renames(changed, command, has_looked):
    assert not has_looked or changed.hunks()
    changed.shell(command)
    assert changed.hunks() == {"c.txt": [TEN, THIRTY, FIFTY]}
    changed.reject("c.txt", 1)
    assert "line 30" in changed.text("c.txt")


def test_hunks_follow_a_rename_that_claude_has_worked_on_since(changed):
    changed.shell("mv a.txt c.txt")
    changed.claude("sed -i 's/line 20/later/' c.txt")
    assert changed.hunks() == {"c.txt": [TEN, "-line 20 +later", THIRTY, FIFTY]}
