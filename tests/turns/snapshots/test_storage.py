"""No version-control system's own storage is saved, listed or restored."""

import pytest

from cltree.turns.snapshots.index import index_of
from cltree.turns.vcs import Storage
from tests.needs import need_program
from tests.turns.project import contents


def stored(project):
    return index_of(project.checkout).git("ls-files").decode().split()


@pytest.mark.parametrize(
    ("set_up", "storage", "work"),
    [
        (
            "git clone -q --bare ../origin .bare; echo gitdir: .bare > .git; git worktree add -q w",
            ".bare",
            "w",
        ),
        ("git clone -q --separate-git-dir=history ../origin w", "history", "w"),
        (
            "git clone -q --bare ../origin x/kept; git -C x/kept worktree add -q w",
            "x/kept",
            "x/kept/w",
        ),
        ("git clone -q --bare ../origin .; git worktree add -q w", ".", "w"),
    ],
)
def test_gits_storage_under_any_name(project, set_up, storage, work):
    project.shell("mkdir ../origin; mv * ../origin; cd ../origin; git init -q; git add .")
    project.shell(f"git -C ../origin commit -qm first; {set_up}")
    number = project.run_turn(f"cd {work}; echo new > a.txt; git commit -qam second")
    assert project.files() == {f"{work}/a.txt": "modified"}
    assert stored(project) == [f"{work}/{name}.txt" for name in "abc"]
    project.restore(number)
    assert (project.root / work / "a.txt").read_text() == "old a.txt\n"
    assert b"second" in project.shell(f"git -C {storage} fsck --no-progress; git -C {work} log")


def test_mercurials_storage(project):
    hg = f"{need_program('hg')} -q --config ui.username=tests"
    project.shell(f"{hg} init; {hg} commit -Am first")
    number = project.run_turn(f"echo new > d.txt; {hg} commit -Am second")
    assert project.files() == {"d.txt": "created"}
    own = contents(project.root / ".hg")
    project.restore(number)
    assert contents(project.root / ".hg") == own
    project.shell(f"{hg} verify")


def test_a_folder_that_has_become_a_repository_is_left_in_older_turns(project):
    number = project.run_turn("mkdir x; echo text > x/description; echo new > a.txt")
    project.shell("git init -q --bare x")
    assert b"description" not in project.turns_command("list").stdout
    assert b"description" not in project.turns_command("diff").stdout
    assert project.history.plan_restore(number, force=True).changes == (("a.txt", "restore"),)


@pytest.mark.parametrize(
    ("files", "is_storage"),
    [
        ([".svn/wc.db"], True),
        (["deep/.jj/repo/store/type"], True),
        (["_darcs/hashed_inventory"], True),
        (["any/00changelog.i", "any/requires"], True),
        (["served/db/revs/0/1", "served/db/fs-type", "served/format"], True),
        (["src/CVS/Entries", "src/CVS/Root", "src/CVS/Repository"], True),
        (["RCS/main.c,v"], True),
        (["site.fossil"], True),
        ([f"shared/ab/{'c' * 38}"], True),
        (["src/objects/user.py", "src/refs/x.py", "src/HEAD/index.ts"], False),
        (["docs/HEAD", "docs/config"], False),
        ([".gitignore", ".github/x.yml", ".hgignore"], False),
    ],
)
def test_storage_is_known_by_its_name_or_its_layout(project, files, is_storage):
    assert Storage(str(project.root), known=files).holds(files[0]) == is_storage
    project.write(dict.fromkeys(files, ""))
    assert Storage(str(project.root)).holds(files[0]) == is_storage
