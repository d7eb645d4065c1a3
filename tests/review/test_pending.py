"""What is pending, through turns, saves, commits and branches."""

import os
import random

import pytest

from cltree.core.errors import CltreeError
from cltree.review.review import Review
from cltree.review.verdicts import Choice, accept, reject
from tests.review.conftest import LONG

TEN, THIRTY, FIFTY = (f"-line {number} +new {number}" for number in (10, 30, 50))


def test_the_changes_of_all_turns_are_pending_and_no_one_elses(changed):
    changed.shell("sed -i 's/line 20/mine/' a.txt; echo mine >> b.txt")
    changed.claude("sed -i 's/line 40/later/' a.txt", "one more")
    assert changed.hunks() == {"a.txt": [TEN, THIRTY, "-line 40 +later", FIFTY]}
    told = [(facts.turn, facts.prompt) for facts in changed.facts()]
    assert told[1:3] == [(1, "three changes"), (2, "one more")]


def test_an_accepted_hunk_stays_so_when_lines_move_and_returns_if_it_changes(changed):
    changed.accept(hunk=1)
    changed.shell("sed -i '1i mine' a.txt")
    assert changed.hunks() == {"a.txt": [TEN, FIFTY]}
    changed.claude("sed -i 's/new 30/newer/' a.txt")
    assert changed.hunks() == {"a.txt": [TEN, "-new 30 +newer", FIFTY]}


def test_a_save_over_a_pending_hunk_leaves_it_pending_and_an_undo_does_not(changed):
    changed.shell("sed -i 's/new 10/mine/; s/new 30/line 30/' a.txt")
    assert changed.hunks() == {"a.txt": ["-line 10 +mine", FIFTY]}


def test_undoing_a_turn_empties_the_review_and_a_redo_fills_it(changed):
    undo = changed.restore(1)
    assert changed.hunks() == {}
    changed.restore(undo)
    assert changed.hunks() == {"a.txt": [TEN, THIRTY, FIFTY]}


@pytest.mark.parametrize("has_looked", [False, True])
def test_the_users_commit_accepts_what_it_contains(changed, has_looked):
    assert not has_looked or changed.hunks()
    changed.shell("printf 'y\\nn\\nn\\n' | git add -p; git commit -qm part")
    assert changed.hunks() == {"a.txt": [THIRTY, FIFTY]}
    changed.shell("git commit -qam rest")
    assert Review(changed.checkout).files() == []


def test_claudes_commit_accepts_nothing(changed):
    changed.claude("git commit -qam mine")
    changed.shell("sed -i 's/line 20/mine/' a.txt; git commit -qam theirs")
    assert changed.hunks() == {"a.txt": [TEN, THIRTY, FIFTY]}
    assert {facts.marks for facts in changed.facts()} == {("committed",)}


@pytest.mark.parametrize("has_looked", [False, True])
def test_hunks_are_parked_with_their_branch(project, has_looked):
    project.shell("git checkout -qb other; for n in $(seq 74); do echo $n > $n; done; git add .")
    project.shell("git commit -qm many; git checkout -q main")
    project.claude("sed -i 's/line 10/new 10/' a.txt; git commit -qam mine")
    project.claude("sed -i 's/row 10/new 10/' b.txt")
    assert not has_looked or len(project.hunks()) == 2
    project.shell("git checkout -q other")
    assert project.hunks() == {"b.txt": ["-row 10 +new 10"]}
    project.accept("b.txt")
    project.shell("git checkout -q main")
    assert project.hunks() == {"a.txt": [TEN]}


@pytest.mark.parametrize("base", ["pending", "head", "turn"])
def test_a_rename_is_one_entry(project, base):
    project.claude("git mv a.txt c.txt; sed -i 's/line 10/new 10/' c.txt")
    (file,) = project.json("list", "--base", base)["files"]
    facts = [file[key] for key in ("path", "old_path", "kind", "added", "removed")]
    assert facts == ["c.txt", "a.txt", "renamed", 1, 1]
    project.reject("c.txt", base=base)
    assert (project.text(), (project.root / "c.txt").exists()) == (LONG, False)
    assert project.hunks() == {}


def test_accepting_the_hunk_of_a_renamed_file_accepts_its_name(project):
    project.claude("mv a.txt c.txt; sed -i 's/line 10/new 10/' c.txt")
    project.accept("c.txt", 0)
    assert project.hunks() == {}


@pytest.mark.parametrize("base", ["head", "run", "turn", "branch", "main"])
def test_an_acceptance_against_any_base_counts_and_lasts(changed, base):
    with changed.records() as records:
        start = records.turn(1).snapshot
    with changed.checkout.database(writes=True) as database:
        database.run(
            "INSERT OR IGNORE INTO runs VALUES (?, 'run', 0, ?)", changed.checkout.id, start
        )
    changed.accept(hunk=1, base=base)
    changed.shell("sed -i '1d' a.txt")
    assert changed.hunks()["a.txt"] == [TEN, FIFTY]
    assert changed.hunks(base)["a.txt"][-2:] == [TEN, FIFTY]


@pytest.mark.parametrize(
    "command",
    [
        "chmod +x a.txt",
        "rm a.txt",
        "printf '\\0' > a.txt",
        "rm a.txt; ln -s b.txt a.txt",
        "touch new",
    ],
)
def test_a_change_that_has_no_hunks_can_be_judged(project, command):
    project.claude(command)
    (name,) = project.hunks()
    undo = project.accept(name, 0)
    assert project.hunks() == {}
    undo()
    project.reject(name, 0)
    assert (project.hunks(), project.shell("git status --porcelain")) == ({}, b"")


def test_a_deleted_folder_comes_back_for_a_rejection(project):
    project.write({"deep/er/c.txt": "text"})
    project.claude("rm -r deep")
    project.reject("deep/er/c.txt")
    assert project.text("deep/er/c.txt") == "text"


def test_selected_lines_are_rejected_alone_and_that_can_be_undone(project):
    project.claude("sed -i 's/line 10/one\\ntwo\\nthree/' a.txt")
    before, number = project.text(), project.reject(hunk=0, lines=({9}, {10}))
    assert project.text() == LONG.replace("line 10", "one\nline 10\nthree")
    project.restore(number)
    assert (project.text(), project.hunks()) == (before, {"a.txt": ["-line 10 +one +two +three"]})
    assert not project.talk.prompt().context


def test_nothing_acts_on_a_file_that_changed_after_it_was_shown(changed):
    chosen = changed.choose(hunk=0)
    changed.shell("echo mine >> a.txt")
    for act in (accept, reject):
        with pytest.raises(CltreeError, match=r"a\.txt has changed since it was shown"):
            act(*chosen)
    assert len(changed.hunks()["a.txt"]) == 3


ENCODINGS = [
    ("utf-8", ""),
    ("utf-8", "\ufeff"),
    ("latin-1", ""),
    ("utf-16-le", "\ufeff"),
    ("utf-16-be", "\ufeff"),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 10))))
def test_any_mix_gives_exactly_the_accepted_hunks_on_the_base(project, seed):
    chance = random.Random(seed)
    (encoding, mark), end = ENCODINGS[seed % 5], chance.choice(["\n", "\r\n"])

    def some():
        return chance.choices(["", "}", "café", "twin", "twin"], k=chance.randint(0, 3))

    def encoded(parts):
        lines = [line for n, part in enumerate(parts) for line in (*walls[n], *part)]
        return (mark + end.join(lines) + last).encode(encoding)

    old = [some() for _ in range(6)]
    new = [[*some(), f"new {chance.random()}"][chance.random() < 0.2 and -1 :] for _ in old]
    walls = [[f"wall {n}.{k}" for k in range(8)] for n in range(6)]
    last = chance.choice([end, ""])
    project.write({"a.txt": encoded(old)})
    os.chmod(project.root / "a.txt", 0o640)
    with project.talk.turn():
        project.talk.bash(
            "./script.sh", runs=":", meanwhile=lambda: project.write({"a.txt": encoded(new)})
        )
    kept = [seed > 4 and chance.random() < 0.5 for _ in old]
    waiting = list(range(6))
    for part in chance.sample(waiting, 6):
        review = Review(project.checkout)
        sides = review.base.sides(review.files()[0])
        assert len(sides.hunks) == len(waiting)
        act = accept if kept[part] else reject
        act(review.base, [Choice(sides, [sides.hunks[waiting.index(part)]])])
        waiting.remove(part)
    wanted = [(new if is_kept else old)[part] for part, is_kept in enumerate(kept)]
    assert (project.root / "a.txt").read_bytes() == encoded(wanted)
    assert (project.root / "a.txt").stat().st_mode & 0o777 == 0o640
    assert not any(file.summary.hunks for file in Review(project.checkout).files())
