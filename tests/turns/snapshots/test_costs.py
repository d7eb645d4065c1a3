"""What the store costs in waiting, space and memory."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cltree.core.task import Task
from cltree.turns.model import Version
from cltree.turns.prune import ALWAYS_KEPT, prune
from cltree.turns.records import pack
from cltree.workspace.object_files import YOUNG_SECONDS
from tests.hook_events import Conversation
from tests.turns.project import Project, contents
from tests.waiting import wait_until

PEAK = """
import resource, subprocess, sys

subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""
REPACK = """
from cltree.turns.repack import repack
from cltree.workspace.checkout import Checkout

repack(Checkout(".").repository)
"""


def peak_megabytes(project, *arguments):
    """Of the largest process, git's too."""
    command = [sys.executable, "-c", PEAK, sys.executable, *arguments]
    return int(subprocess.check_output(command, cwd=project.root))


def objects(project):
    return Path(project.checkout.repository.store.folder, "objects")


@pytest.fixture
def before_git(tmp_path, monkeypatch):
    """Puts a script in front of the real git."""

    def install(script):
        (path := tmp_path / "bin/git").parent.mkdir()
        path.write_text(f'#!/bin/sh\n{script}\nexec {shlex.quote(shutil.which("git"))} "$@"\n')
        path.chmod(0o700)
        monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")

    return install


def test_a_prompt_during_a_repack_neither_waits_nor_loses_its_turn(project, before_git, tmp_path):
    def images():
        return {f"{number}.png": os.urandom(100_000) for number in range(101)}

    project.write(dropped := images())
    for _ in range(ALWAYS_KEPT + 1):
        project.run_turn("rm -f *.png")
    held = shlex.quote(str(tmp_path / "held"))
    before_git(
        f'case "$*" in *pack-objects*|*repack*) if mkdir {held}.once; then touch {held};'
        f" while [ -e {held} ]; do sleep 0.02; done; fi;; esac"
    )
    repacking = Task(lambda: prune(project.checkout, largest=1))
    talk = Conversation(project.root, os.environ)
    try:
        wait_until((tmp_path / "held").exists)
        project.write(dropped)  # Git has these in a pack that is about to go.
        with talk.turn("the next"), talk.bash():
            project.shell("rm *.png")
        turn = project.history.turns()[-1]
        assert (turn.is_complete, len(turn.files)) == (True, 101)
    finally:
        (tmp_path / "held").unlink(missing_ok=True)
        repacking.result()
    assert 1 not in project.history.numbers()
    project.restore(turn.number, unsure=True)
    assert {path.name: path.read_bytes() for path in project.root.glob("*.png")} == dropped


def test_pruning_keeps_all_that_is_named_or_young(repository):
    repository.shell("git worktree add -q ../other; echo own > ../other/a.txt")
    other = Project(repository.root.with_name("other"))
    other.run_turn("rm a.txt")
    repository.shell("git worktree remove --force ../other")
    for number in range(ALWAYS_KEPT + 1):
        repository.run_turn(f"echo {number} > a.txt")
    store, texts = repository.checkout.repository.store, [b"base", b"remark", b"young"]
    base, remark, young, unused = map(store.save, [*texts, b"unused"])
    with repository.checkout.database(writes=True) as database:
        statement = "INSERT INTO baselines VALUES (1, '', '', 0, ?, '{}', '{}', 0, 'null')"
        database.run(statement, pack(Version(blob=base)))
        statement = "INSERT INTO remarks VALUES (1, 1, '', '', ?, '', '', NULL)"
        database.run(statement, pack(Version(blob=remark)))
    for path in objects(repository).glob("*/*"):
        os.utime(path, (time.time() - 2 * YOUNG_SECONDS,) * 2)
    store.save(b"young")
    (litter := objects(repository) / young[:2] / "tmp_obj_x").touch()
    prune(repository.checkout, largest=1)
    assert list(store.read([base, remark, young])) == texts
    assert (store.sizes([unused]), litter.exists()) == ({}, False)
    assert other.history.before_turn(1, "a.txt") == b"own\n"
    assert b"incomplete" not in repository.turns_command("list").stdout
    assert not Path(store.path("damaged")).exists()


@pytest.mark.parametrize("rule", ["data/", "*.csv"])
def test_the_state_grows_by_what_changed_among_many_ignored_files(project, rule):
    def size():
        paths = Path(project.checkout.repository.state_folder).rglob("*")
        return sum(path.stat().st_size for path in paths if path.is_file())

    project.write({".gitignore": rule, "data/kept": ""})
    for number in range(5000):
        os.link(project.root / "data/kept", project.root / f"data/sample_{number}.csv")
    project.run_turn("true")
    before = size()
    for number in range(5):
        project.run_turn(f"echo new > data/new_{number}.csv")
    assert size() - before < 5 * 5000


def test_memory_is_the_same_for_many_large_files_as_for_three(tmp_path):
    peaks = []
    for count in (3, 12):
        project = Project(tmp_path.resolve() / str(count))
        project.write({f"{n}.bin": os.urandom(600_000) + bytes(8_400_000) for n in range(count)})
        before = {path: hash(data) for path, data in contents(project.root).items()}
        project.run_turn("for file in *; do echo more >> $file; done")
        restoring = peak_megabytes(project, "-m", "cltree", "turns", "restore", "1")
        assert {path: hash(data) for path, data in contents(project.root).items()} == before
        peaks.append(restoring)
    assert peaks[1] < peaks[0] + 15
    assert peak_megabytes(project, "-c", REPACK) < 150


def test_only_a_call_that_may_write_runs_git(repository, before_git, tmp_path):
    talk, path = Conversation(repository.root, os.environ), str(repository.root / "a.txt")
    talk.send("UserPromptSubmit", prompt="go on")
    before_git(f'echo "$*" >> {shlex.quote(str(log := tmp_path / "log"))}')

    def call(tool, work="true", **arguments):
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": os.urandom(4).hex()}
        talk.send("PreToolUse", **fields)
        repository.shell(work)
        talk.send("PostToolUse", **fields)
        talk.send("PostToolBatch")

    call("Read", file_path=path)
    call("Bash", command="grep -n old a.txt | head; ls")
    call("Edit", "echo new > a.txt", file_path=path, old_string="old a.txt", new_string="new")
    call("Write", "echo new > d.txt", file_path=str(repository.root / "d.txt"), content="new\n")
    assert (log.read_text() if log.exists() else "") == ""
    call("Bash", command="./script.sh")
    assert "diff-files" in log.read_text()
