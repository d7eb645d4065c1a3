"""`cltree turns bisect`, over turns that the real hooks recorded."""

import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.hub.bisect.search import search
from tests.e2e.app import CLTREE
from tests.turns.project import Project, contents
from tests.turns.talk import Talk

CHECK = ["grep", "-q", "good", "a.txt"]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve() / "project")
    project.write({"a.txt": "good\n", "b.txt": "b\n", ".gitignore": "local.*\n"})
    project.shell("git init -q; git add .; git commit -qm first")
    return project


@pytest.fixture
def talk(project):
    return Talk(project)


def steps(talk, *commands, prompt="go"):
    with talk.turn(prompt):
        for command in commands:
            talk.bash(command)


def found(project, *command, options=()):
    done = project.turns_command("bisect", "--json", *options, "--", *(command or CHECK))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def named(project, *command, **options):
    report = found(project, *command, **options)
    return report["turn"], report["step"], report["author"], [f["path"] for f in report["files"]]


def refusal(project, *command):
    done = project.turns_command("bisect", "--", *(command or CHECK))
    assert (done.returncode, done.stdout) == (1, b"")
    return done.stderr.decode().splitlines()[-1]


def tried(count, passes):
    states = [count]
    return search(count, lambda state: states.append(state) or passes(state)), len(states)


def test_the_search_is_right_and_within_its_bound():
    for count in range(1, 140):
        for bad in range(count + 1):
            bounds, runs = tried(count, bad.__gt__)
            assert bounds == ((bad - 1, bad) if bad else None)
            assert runs <= 2 * math.log2(count) + 2


def test_spare_runs_find_a_test_that_is_younger_than_the_record():
    assert tried(12, range(5, 7).__contains__)[0] == (6, 7)
    for count in range(1, 40):
        for bad in range(1, count + 1):
            for first in range(bad):
                bounds, runs = tried(count, range(first, bad).__contains__)
                assert bounds in (None, (bad - 1, bad))
                assert runs <= 2 * math.log2(count) + 2


def test_it_names_the_step_and_touches_nothing(project, talk):
    steps(talk, "echo 1 > one", "rm b.txt")
    with talk.turn("break it"):
        talk.bash("ls")
        talk.edit("a.txt", "good", "bad")
        talk.bash("mkdir b.txt; echo 1 > b.txt/in")
    before = contents(project.root)
    script = f"touch {project.root}/made; grep -q good {project.root}/a.txt"
    assert named(project, "sh", "-c", script) == (2, 2, "claude", ["a.txt"])
    text = project.turns_command("bisect", "--", *CHECK).stdout.decode()
    for part in ("step 2 of turn 2", "prompt: break it", "-good\n+bad", "restore 2 --step 2"):
        assert part in text
    assert contents(project.root) == before


@pytest.mark.parametrize("later", [0, 1])
def test_an_outside_change_between_turns_or_after_the_last(project, talk, later):
    steps(talk, "echo 1 > one")
    project.write({"a.txt": "bad\n"})
    for _ in range(later):
        steps(talk, "echo more >> a.txt")
    assert named(project) == (None, None, "outside", ["a.txt"])


def test_a_save_just_before_claudes_edit_is_not_claudes(project, talk):
    with talk.turn():
        talk.bash("echo 1 > one")
        project.write({"a.txt": "bad\nend\n"})
        talk.edit("a.txt", "end", "finish")
    assert named(project)[1:] == (None, "outside", ["a.txt"])


def test_a_restore_can_be_the_cause(project, talk):
    steps(talk, "echo bad > a.txt", "echo good > a.txt", "echo 1 > one")
    project.restore(1, step=2)
    steps(talk, "echo 2 > two")
    report = found(project)
    assert (report["turn"], report["step"], report["is_restore"]) == (2, None, True)


def test_turns_that_overlap_and_are_still_open(project, talk):
    other = Talk(project, "two")
    talk.prompt()
    talk.bash("echo 1 > one")
    other.prompt()
    other.edit("a.txt", "good", "good too")
    other.edit("a.txt", "good", "bad")
    talk.bash("echo 2 > two")
    other.bash("echo 3 > three")
    assert named(project) == (2, 2, "claude", ["a.txt"])


def test_it_says_why_there_is_no_answer(project, talk):
    assert "no turns" in refusal(project)
    steps(talk, "echo 1 > one", "echo 2 > two")
    assert "passes in a copy of the present" in refusal(project)
    assert "no state passes: 3 of 3" in refusal(project, "false")
    assert "cannot run no-such" in refusal(project, "no-such")
    assert "interrupted" in refusal(project, "sh", "-c", "test -e two || kill $$; false")
    assert project.turns_command("bisect").returncode == 2
    assert b"bisect" in project.turns_command("--help").stdout


def test_status_125_skips_a_state(project, talk):
    steps(talk, "touch one", "echo bad > a.txt", "touch skip", "rm skip", "touch two")
    script = "test -e {} && exit 125; grep -q good a.txt"
    assert named(project, "sh", "-c", script.format("skip"))[:2] == (1, 2)
    hidden = refusal(project, "sh", "-c", script.format("one -a ! -e two"))
    assert "5 changes, from step 1 of turn 1 to step 5 of turn 1" in hidden


def test_setup_is_kept_and_only_what_differs_is_written(project, talk, tmp_path):
    steps(talk, "echo 1 > one", "echo bad > a.txt", "echo 2 > two")
    stamp = "import os; print(os.stat('b.txt').st_ctime_ns)"
    script = f'{sys.executable} -c "{stamp}" >> {tmp_path}/times; grep -q good a.txt'
    setup = "--setup", f"echo ran >> {tmp_path}/setups"
    runs = sum(found(project, "sh", "-c", script, options=setup)["runs"] for _ in range(2))
    times = (tmp_path / "times").read_text().split()
    assert (len(times), len(set(times))) == (runs, 1)
    assert (tmp_path / "setups").read_text() == "ran\n"


def test_bytecode_of_another_state_is_not_used(project, talk, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    project.write({"m.py": "x = 0\n"})
    steps(talk, *(f"echo 'x = {number}' > m.py" for number in range(1, 7)))
    assert named(project, sys.executable, "-c", "import m; assert m.x < 3")[:2] == (1, 3)


def test_unsaved_ignored_and_outside_files(project, talk, tmp_path):
    project.write({".env": "KEY=1\n", "local.env": "2\n", "local.txt": "good\n"})
    project.write({".worktreeinclude": "local.*\n"})
    project.shell("git add .env")
    with talk.turn():
        talk.write("../elsewhere", "first\n")
        talk.bash("echo 1 > one")
        talk.edit("local.txt", "good", "bad")
        talk.write("../elsewhere", "second\n")
    steps(talk, "echo 2 > two")
    stamp = (tmp_path / "elsewhere").stat().st_ctime_ns
    report = found(project, "sh", "-c", "cat .env local.env && grep -q good local.txt")
    assert (report["step"], report["from_working_copy"]) == (3, [".env", "local.env"])
    assert (tmp_path / "elsewhere").stat().st_ctime_ns == stamp
    assert not list(Path(project.checkout.state_folder).rglob(".env"))


def test_from_a_subfolder_of_a_plain_folder(project, talk):
    project.shell("rm -rf .git; mkdir sub; mv a.txt sub")
    steps(talk, "echo bad > sub/a.txt", "touch one")
    command = [CLTREE, "turns", "bisect", "--", *CHECK]
    assert b"step 1 of turn 1" in subprocess.check_output(command, cwd=project.root / "sub")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_bisect_leaves_no_process(project, talk, tmp_path, number):
    steps(talk, "echo bad > a.txt")
    os.mkfifo(pipe := tmp_path / "pipe")
    script = f"trap 'exit 0' INT TERM; (echo up; exec sleep 600) > {pipe} & wait"
    command = [CLTREE, "turns", "bisect", "--", "sh", "-c", script]
    with (
        subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as process,
        pipe.open() as held,
    ):
        assert held.readline() == "up\n"
        assert "another bisect" in refusal(project)
        process.send_signal(number)
        assert held.read() == ""  # It ends when its last writer does.
        assert (process.stdout.read(), bool(process.wait())) == (b"", True)
    assert named(project)[:2] == (1, 1)


def test_a_link_does_not_lead_back_to_the_project(project, talk):
    (project.root / "link").symlink_to(project.root)
    steps(talk, "echo bad > a.txt", "touch one")
    assert named(project, "sh", "-c", "touch link/made; grep -q good link/a.txt")[:2] == (1, 1)
    assert not (project.root / "made").exists()


def test_an_active_venv_with_an_editable_install_imports_each_state(project, talk, monkeypatch):
    project.write({"src/m.py": "x = 0\n", ".gitignore": ".venv\n"})
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "m.pth").write_text(f"{project.root}/src\n")
    steps(talk, *(f"echo 'x = {number}' > src/m.py" for number in range(1, 4)))
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    monkeypatch.setenv("PATH", f"{venv}/bin", prepend=os.pathsep)
    assert named(project, "python", "-c", "import m; assert m.x < 2")[:2] == (1, 2)


@pytest.mark.parametrize("name", ["~/project", '"$HOME/project"', "${HOME}/project", "{}/alias"])
def test_another_name_for_the_project_stands_for_the_copy(
    project, talk, tmp_path, monkeypatch, name
):
    (tmp_path / "alias").symlink_to(project.root)
    steps(talk, "echo bad > a.txt", "touch one")
    line = f"cd {name.replace('{}', str(tmp_path))} && touch made && grep -q good a.txt"
    monkeypatch.setenv("HOME", str(tmp_path))
    done = subprocess.run(
        [CLTREE, "turns", "bisect", "--", "sh", "-c", line], cwd=project.root, capture_output=True
    )
    assert not (project.root / "made").exists()
    assert b"step 1 of turn 1" in done.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_bisect_leaves_no_secrets(project, talk, tmp_path, number):
    project.write({".env": "KEY=1\n"})
    project.shell("git add .env")
    steps(talk, "echo bad > a.txt")
    os.mkfifo(pipe := tmp_path / "pipe")
    command = [CLTREE, "turns", "bisect", "--", "sh", "-c", f"(cat .env; sleep 600) > {pipe}"]
    with (
        subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as process,
        pipe.open() as held,
    ):
        assert held.readline() == "KEY=1\n"
        process.send_signal(number)
        process.communicate()  # Its output ends with the last process that has it.
    assert not list(Path(project.checkout.state_folder).rglob(".env"))


@pytest.mark.parametrize("command", [["make"], [sys.executable, "-c", "import pkg"]])
def test_what_was_built_from_a_file_goes_with_it(project, talk, tmp_path, monkeypatch, command):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    rules = "test: out\n\tgrep -q good out\nout: $(wildcard pkg/*.py)\n\tcat b.txt $^ > out\n"
    project.write({"Makefile": rules, "pkg/__init__.py": "# good\n"})
    steps(talk, "touch 1", "touch 2", "rm -r pkg", *(f"touch {n}" for n in range(4, 9)))
    setup = "--setup", f"mkdir deps; echo ran >> {tmp_path}/setups"
    needs_deps = "sh", "-c", 'test -d deps && "$@"', "sh"
    for _ in range(2):
        assert named(project, *needs_deps, *command, options=setup)[:2] == (1, 3)
    assert (tmp_path / "setups").read_text() == "ran\n"


def test_a_setup_runs_again_if_its_files_went_with_the_commands(project, talk):
    steps(talk, "touch 1", "echo bad > a.txt", "touch 3")
    assert "passes" in refusal(project, "mkdir", "deps")
    setup = "--setup", "mkdir -p deps; touch deps/lib"
    script = "test -e deps/lib && grep -q good a.txt"
    assert named(project, "sh", "-c", script, options=setup)[:2] == (1, 2)
