"""A restore never removes the only copy of something that is older than the turn."""

import os
import sys
from random import Random

import pytest

from cltree.turns.model import LARGEST_FILE
from cltree.turns.restore.copies import ONLY_COPY
from tests.turns.project import Project, contents

ONLY = "id,value\n1,there is no other copy of this\n"
# GNU mv takes two spellings for one file, and refuses.
RENAME = f"{sys.executable} -ISc 'import os, sys; os.rename(*sys.argv[1:])'"


@pytest.fixture
def data(anywhere):
    anywhere.write({".gitignore": "data/\n*.db\nbuild/\n*.log\n", "../outside.csv": ONLY + "2,x\n"})
    anywhere.write({"data/only.csv": ONLY, "data/deep/more.csv": ONLY + "3,y\n", "dev.db": "rows"})
    anywhere.write({"data/target/y.csv": "labels", "build/out": "built", "run.log": "started\n"})
    return anywhere


def restore_what_it_will(project, number, **options):
    plan = project.history.plan_restore(number, **options)
    if plan.writes:
        project.history.restore(plan)
    return dict(plan.refusals)


ONLY_COPIES = pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("mv data/only.csv .", "only.csv"),
        ("mv data/only.csv .; echo more >> only.csv", "only.csv"),
        ("mv data/deep .", "deep/more.csv"),
        ("mv data/only.csv b.txt", "b.txt"),
        ("mv ../outside.csv .", "outside.csv"),
        ("mv ../outside.csv b.txt; touch b.txt", "b.txt"),
        ("cp -p ../outside.csv .; rm ../outside.csv", "outside.csv"),
        ("tar czf all.tgz data; rm data/deep/more.csv", "all.tgz"),
        ("gzip -c data/only.csv > only.gz; : > data/only.csv", "only.gz"),
        ("cat data/only.csv >> b.txt; rm -r data", "b.txt"),
        ("tar czf built.tgz build; rm -r build", "built.tgz"),
        ("gzip -c data/only.csv > only.gz; seq 200 > data/only.csv", "only.gz"),
        ("base64 data/target/y.csv > y.txt; rm data/target/y.csv", "y.txt"),
        ("cp dev.db backup; echo migrated >> dev.db", "backup"),
    ],
)


@ONLY_COPIES
def test_a_visible_command_loses_no_only_copy_either(data, script, kept):
    before = contents(data.root.parent)
    number = data.run_turn(script, is_visible=True)
    left = (data.root / kept).read_bytes()
    if kept in restore_what_it_will(data, number):
        assert (data.root / kept).read_bytes() == left
    else:
        assert contents(data.root.parent) == before


@pytest.mark.parametrize("force", [False, True])
@ONLY_COPIES
def test_what_may_be_the_only_copy_stays_and_the_rest_goes_back(data, script, kept, force):
    number = data.run_turn(f"{script}; echo new > a.txt")
    left = (data.root / kept).read_bytes()
    refusals = restore_what_it_will(data, number, force=force)
    assert refusals[kept].startswith(ONLY_COPY)
    assert (data.root / kept).read_bytes() == left
    assert (data.root / "a.txt").read_text() == "old a.txt\n"


@pytest.mark.parametrize(
    "script",
    [
        "mv a.txt d.txt; echo more >> d.txt",
        "mkdir d; mv a.txt b.txt d; mv d e",
        "mv a.txt b.txt",
        "cp -p a.txt d.txt",
        "ln a.txt d.txt",
        "echo more >> a.txt; echo new > d.txt; rm -r build; : > run.log",
        "tar czf all.tgz a.txt; rm a.txt",
    ],
)
def test_work_on_saved_files_raises_no_doubt(data, script):
    before = contents(data.root)
    assert restore_what_it_will(data, data.run_turn(script)) == {}
    generated = {"build/out": 0, "run.log": 0}
    assert contents(data.root) | generated == before | generated


def test_rewritten_output_holds_nothing_back(project):
    output = ["lib/a.js", "lib/a.d.ts", "test-results/f.png", "coverage.xml", "x.db-wal"]
    project.write({".gitignore": "lib/\ntest-results/\ncoverage.xml\n*-wal\n"})
    project.write(dict.fromkeys(output, "made earlier"))
    project.run_turn("echo > lib/a.js; rm -r lib/a.d.ts test-results *.xml *-wal; echo new > d.txt")
    assert project.turns_command("restore", "1").returncode == 0
    assert not (project.root / "d.txt").exists()


def test_a_popped_stash_stays_in_the_files(repository):
    repository.shell("echo mine >> a.txt; echo mine too > d.txt; git stash -qu")
    number = repository.run_turn("git stash pop -q")
    assert restore_what_it_will(repository, number).keys() == {"a.txt", "d.txt"}


def test_a_moved_repository_is_not_parted_from_its_files(project):
    project.shell("git init -q inner; echo text > inner/file")
    number = project.run_turn("mv inner moved")
    assert restore_what_it_will(project, number).keys() == {"inner/file", "moved/file"}


@pytest.mark.parametrize("is_visible", [False, True])
def test_a_secrets_file_is_not_stored_under_a_new_name(project, is_visible):
    project.write({".env": "hush"})
    project.run_turn("mv .env parked", is_visible)
    assert project.files() == {".env": "deleted unsaved", "parked": "created unsaved"}


def test_an_archive_of_a_large_file_stays_until_it_is_named_and_forced(project):
    project.write({"big.csv": bytes(LARGEST_FILE + 1)})
    project.run_turn("tar czf big.tgz big.csv; rm big.csv")
    for arguments in ([], ["--force"], ["big.tgz"]):
        result = project.turns_command("restore", "1", *arguments)
        assert (result.returncode, (project.root / "big.tgz").exists()) == (1, True)
        assert b"big.tgz: it may be the only copy of big.csv, which was not saved" in result.stderr
    assert project.turns_command("restore", "1", "big.tgz", "--force").returncode == 0
    assert not (project.root / "big.tgz").exists()


def test_a_bundle_stays_when_its_repository_has_gone(project):
    project.shell("git init -q inner; git -C inner commit -q --allow-empty -m only")
    number = project.run_turn("git -C inner bundle create -q ../all.bundle --all; rm -rf inner")
    assert restore_what_it_will(project, number).keys() == {"all.bundle"}


def test_a_copy_stays_if_its_unsaved_source_has_gone_since(data):
    number = data.run_turn("cp data/only.csv copy.csv; echo new > made.txt")
    (data.root / "data/only.csv").unlink()
    assert restore_what_it_will(data, number).keys() == {"copy.csv"}


def test_a_moved_file_stays_while_its_old_name_is_taken(project):
    number = project.run_turn("mv a.txt d.txt")
    project.write({"a.txt": "mine"})
    assert restore_what_it_will(project, number).keys() == {"a.txt", "d.txt"}


def test_ignored_files_that_a_turn_loses_are_listed_but_caches_are_not(data):
    data.write({"build/out": "", ".c_cache/.gitignore": "*", ".c_cache/v/x": "cached"})
    data.run_turn("rm -r data/deep build .c_cache; echo more >> dev.db; echo new > data/new.csv")
    lost = {"data/deep/more.csv": "deleted unsaved", "dev.db": "modified unsaved"}
    assert data.files() == lost | {"data/new.csv": "created unsaved"}


@pytest.mark.parametrize(
    ("mover", "has_git"), [("git mv", True), (RENAME, True), (RENAME, False)], ids="abc"
)
@pytest.mark.parametrize(
    "script",
    [
        "{mv} src/button.tsx src/Button.tsx",
        "{mv} src/button.tsx src/Button.tsx; echo more >> src/Button.tsx",
        "{mv} src x; mv x Src",
    ],
)
def test_a_rename_by_case_is_taken_back(case_blind, mover, has_git, script):
    project = case_blind
    project.write({"src/button.tsx": "button\n", "src/deep/other.tsx": "other\n", "a.txt": "a"})
    project.shell("git init -q; git add .; git commit -qm first" * has_git)
    before = contents(project.root)
    number = project.run_turn(script.format(mv=mover))
    after = contents(project.root)
    undo = project.restore(number)
    assert contents(project.root) == before
    project.restore(undo)
    assert contents(project.root) == after
    project.run_turn("true")
    assert project.files() == {}


@pytest.mark.parametrize("name", ["button.tsx", "Button.tsx"])
def test_either_name_stands_for_a_rename_by_case_and_later_work_is_safe(case_blind, name):
    case_blind.write({"button.tsx": "button\n"})
    number = case_blind.run_turn(f"{RENAME} button.tsx Button.tsx")
    case_blind.write({"Button.tsx": "mine\n"})
    assert not case_blind.history.plan_restore(number, [name]).writes
    case_blind.write({"Button.tsx": "button\n"})
    case_blind.restore(number, name)
    assert os.listdir(case_blind.root) == ["button.tsx"]


def held(project):
    """The content of every file in and beside the project, an archive's members included."""
    found = set()
    for name, file in contents(project.root.parent).items():
        if name.endswith(".tar"):
            found.update(project.shell(f"tar xOf '../{name}'").splitlines(keepends=True))
        else:
            found.update(file[1].splitlines(keepends=True))
    return found


def act_at_random(project, random, serial):
    root = project.root
    files = sorted(name for name in contents(root) if not name.endswith((".gitignore", ".tar")))
    source, folder = random.choice(files), random.choice([".", "src", "data", "data/deep", "inner"])
    target, name = f"{folder}/f{serial}", os.path.basename(source)
    twin = os.path.join(os.path.dirname(source), name.swapcase())
    script = random.choice(
        [
            f"mv {source} {target}",
            f"mv {source} {target}; echo added {serial} >> {target}",
            f"{RENAME} {source} {twin}",
            f"cp {source} {target}; rm {source}",
            f"tar cf {target}.tar {source}; rm {source}",
            f"echo written {serial} > {target}",
            f"mv ../outside/$(ls ../outside | head -1) {target}",
            "mv $(ls | grep -ix src) x; mv x " + random.choice(["src", "Src"]) + "/",
            "git -C inner add -A; git -C inner commit -q --allow-empty -m more",
        ]
    )
    project.shell(f"mkdir -p {folder} src 2>/dev/null || :; ({script}) 2>/dev/null || :")


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("disk", ["plain", "case_blind"])
def test_no_mix_of_moves_and_restores_takes_older_bytes_off_the_disk(request, tmp_path, disk, seed):
    project = Project(tmp_path.resolve() / "project")
    if disk == "case_blind":
        project = request.getfixturevalue(disk)
    random = Random(seed)
    folders = (".", "src", "data", "data/deep", "inner", "../outside")
    project.write({f"{at}/{n}.txt": f"the only {at} {n}\n" for at in folders for n in "abc"})
    project.write({".gitignore": "data/\n"})
    project.shell("git init -q inner" + "; git init -q; git add src" * (seed % 2))
    for turn in range(5):
        before = held(project)
        with project.turn() as number:
            for step in range(3):
                act_at_random(project, random, f"{turn}{step}")
        assert before <= held(project)  # The turn itself destroys nothing.
        left = contents(project.root)
        plan = project.history.plan_restore(number, force=random.random() < 0.5)
        if plan.writes:
            undo = project.history.restore(plan)
            assert before <= held(project)
            if random.random() < 0.5:
                project.restore(undo)
                assert contents(project.root) == left
    project.shell("git -C inner fsck --no-progress")


def test_the_only_copy_of_a_moved_unsaved_file_stays(project):
    project.write({".gitignore": "data/\n", "data/x.csv": "only", ".env": "KEY=1"})
    project.shell("touch -t 202001010000 data/x.csv .env a.txt")
    number = project.run_turn("mv data kept; mv .env plain; mv a.txt moved; echo new > new")
    project.restore(number)
    names = {str(path.relative_to(project.root)) for path in project.root.rglob("*")}
    assert {"kept/x.csv", "plain", "a.txt"} <= names and not {"moved", "new"} & names
