"""With the worker, without it, or with one that dies: the same events give the same result."""

import contextlib
import json
import os
import random
import signal
import stat
import subprocess
import threading
import time

import psutil
import pytest

from cltree.core.database import TIMEOUT_SECONDS
from cltree.core.local_socket import socket_path
from cltree.core.state import state_dir
from cltree.core.worker import Worker
from cltree.hooks.plugin import hook_command
from cltree.turns.check_runs import Watched, standing_runs
from cltree.workspace.tree.client import IndexClient
from cltree.workspace.tree.model import View
from cltree.workspace.writes import files_written
from tests.hook_events import wait_for_the_file_clock
from tests.hooks.events import logged
from tests.needs import need_program
from tests.turns.project import Project
from tests.turns.talk import Talk


class PluginTalk(Talk):
    """Its hooks are the plugin's own command."""

    def __init__(self, project):
        super().__init__(project)
        self.answers, self.before_each = [], lambda: None

    def send(self, event, **fields):
        wait_for_the_file_clock()
        self.before_each()
        options = {"input": json.dumps(self.payload(event, **fields)), "text": True}
        environment = os.environ | {"CLTREE_RUN": "run"}
        output = subprocess.check_output(
            hook_command(state_dir()), shell=True, env=environment, **options
        )
        self.answers.append(output.strip().replace(str(self.project.root), ""))
        wait_for_the_file_clock()

    def announce(self, tool, **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(time.time_ns())}
        self.send("PreToolUse", **call)
        return call


@contextlib.contextmanager
def workers(root):
    need_program("perl")
    index, worker = IndexClient(root, View()), Worker("hooks")
    index.start()
    worker.connect("cltree.hooks.server:serve", socket_path("run"))
    try:
        assert index.wait(30, indexed=True)
        while not os.path.exists(socket_path("run")):
            index.receive(0.01)
        yield psutil.Process(worker.pid)
    finally:
        index.stop()
        worker.stop()


def signal_all(worker, number):
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in (worker, *worker.children()):
            process.send_signal(number)


def new_project(folder):
    project = Project(folder.resolve())
    project.write({name: "".join(f"slot {n};\n" for n in range(40)) for name in "abc"})
    project.write({".gitignore": "data/\n", "data/rows": "1", "data/more": "2"})
    project.shell("git init -q; git add .; git commit -qm first")
    return project


def play(talk, seed):
    chance, project = random.Random(seed), talk.project
    for turn in range(2):
        with talk.turn():
            for slot in range(turn * 7, turn * 7 + 7):
                name = chance.choice("abc")
                change = f"sed -i 's/slot {slot};/changed/' {name}"
                script = chance.choice([change, f"echo > new{slot}", "rm -f new* data/rows", ":"])
                match chance.randrange(6):
                    case 0:
                        talk.edit(name, f"slot {slot};", "edited")
                    case 1:
                        talk.bash(change, seconds=1)
                    case 2 | 3:
                        talk.bash("./script.sh", runs=script, seconds=chance.choice([1, 6]))
                    case 4:
                        project.shell(change)
                    case 5:
                        talk.announce("Write", file_path=str(project.root / name), content="x")
                        talk.send("PostToolBatch")
    turns = project.history.turns()
    return [(turn.files, turn.steps, turn.is_complete) for turn in turns], talk.answers


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_steps_authors_and_answers_do_not_depend_on_the_worker(tmp_path, seed):
    alone = play(PluginTalk(new_project(tmp_path / "alone")), seed)
    with workers((project := new_project(tmp_path / "served")).root):
        assert play(PluginTalk(project), seed) == alone
    with workers((project := new_project(tmp_path / "killed")).root) as worker:
        talk, chance = PluginTalk(project), random.Random(seed)
        kill = threading.Timer(chance.uniform(0.003, 0.02), signal_all, (worker, signal.SIGKILL))
        moment = chance.randrange(3, 25)
        talk.before_each = lambda: len(talk.answers) == moment and kill.start()
        assert play(talk, seed) == alone
        assert kill.finished.is_set()
    assert logged() == ""


def test_a_worker_that_hangs_is_given_up_on(tmp_path):
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    with workers(project.root) as worker:
        modes = [os.stat(path).st_mode for path in (socket_path("run"), f"{state_dir()}/runs")]
        assert list(map(stat.S_IMODE, modes)) == [0o600, 0o700]
        talk.prompt()
        signal_all(worker, signal.SIGSTOP)
        talk.announce("Write", file_path=str(project.root / "a"), content="x")
        assert '"deny"' in talk.answers[-1] and not os.path.exists(socket_path("run"))
        signal_all(worker, signal.SIGCONT)


def test_a_step_that_only_writes_files_takes_no_snapshot(tmp_path):
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    with workers(project.root):
        talk.prompt()
        talk.bash("./script.sh", runs="sed -i s/slot/new/ a; echo > made")
        with project.records() as records:
            assert records.turn(1).latest == records.turn(1).snapshot
        assert project.files() == {"a": "modified", "made": "created"}


@pytest.mark.parametrize(
    "script", ["rm a", "mv a d", "mkdir d", "echo a >> .gitignore", "touch $(seq 30)"]
)
def test_the_watcher_vouches_for_nothing_else(tmp_path, script):
    project = new_project(tmp_path / "project")
    with workers(project.root):
        since, root = time.time_ns(), str(project.root)
        project.shell("echo > b")
        assert files_written(root, since)[1] == ["b"]
        project.shell(script)
        assert files_written(root, since) is None


def test_waiting_for_the_database_is_not_taken_for_a_hang(tmp_path):
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    with workers(project.root):
        talk.read("a")
        project.shell("echo mine >> a")
        first, prompt = os.stat(socket_path("run")), threading.Thread(target=talk.prompt)
        with project.checkout.database(writes=True):
            prompt.start()
            prompt.join(TIMEOUT_SECONDS - 0.4)
        prompt.join()
        assert "additionalContext" in talk.answers[-1]
        assert os.stat(socket_path("run")).st_ctime_ns == first.st_ctime_ns


def test_a_hook_in_a_sandbox_is_judged_by_the_files_that_it_sees(tmp_path):
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    sandbox = [need_program("unshare"), "-rm", "sh", "-c"]
    if subprocess.run([*sandbox, "true"]).returncode:
        pytest.skip("namespaces are not allowed here")
    (folder := project.root / "mounted").mkdir()
    script = f"mount -t tmpfs none {folder}; echo unread > {folder}/x; {hook_command(state_dir())}"
    write = {"tool_name": "Write", "tool_input": {"file_path": f"{folder}/x", "content": "x"}}
    with workers(project.root):
        event = json.dumps(talk.payload("PreToolUse", **write)).encode()
        environment = os.environ | {"CLTREE_RUN": "run"}
        assert b'"deny"' in subprocess.check_output(
            [*sandbox, script], input=event, env=environment
        )


@pytest.mark.parametrize("later", ["", "git checkout -q a"])
def test_a_pass_is_of_the_files_as_the_check_saw_them(tmp_path, later):
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    with workers(project.root), talk.turn():
        talk.edit("a", "slot 1;", "mended")
        talk.bash("pytest", runs="true")
        project.shell(later)
    (run,), _ = standing_runs(project.checkout, [talk.name], Watched(0))
    assert (run.verdict, run.is_out_of_date) == ("passed", bool(later))


def test_a_watcher_serves_again_once_a_second_app_has_gone(tmp_path):
    project = new_project(tmp_path / "project")
    with workers(project.root):
        with workers(project.root):
            pass
        deadline = time.monotonic() + 10
        while not files_written(str(project.root), time.time_ns()):
            assert time.monotonic() < deadline
            project.shell("echo > b")


def test_what_lfs_fills_in_is_gits_with_a_watcher_too(tmp_path):
    need_program("git-lfs")
    talk = PluginTalk(project := new_project(tmp_path / "project"))
    project.shell("git lfs install; git lfs track x; echo large > x; git add .; git commit -qm x")
    project.shell("rm x; GIT_LFS_SKIP_SMUDGE=1 git checkout x")
    with workers(project.root), talk.turn():
        talk.bash("./fetch.sh", runs="echo large > x")
    assert [(file.path, file.author) for file in project.history.turn(1).files] == [("x", "git")]
