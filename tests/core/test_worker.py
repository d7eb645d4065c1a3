import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.task import together
from cltree.core.worker import Worker, WorkerEndedError, run_in_worker

WAITING_GIT = ("hash-object", "--no-filters", "pipe")


@pytest.fixture
def worker():
    worker = Worker("test")
    yield worker
    worker.stop()


def until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def waiting_gits(folder):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if {str(folder), "hash-object"} <= set(process.info["cmdline"] or ())
    ]


def test_calls_share_one_process_that_has_no_terminal(worker):
    assert worker.call(os.getpid) == worker.call("os:getsid", 0) == worker.pid != os.getpid()


def test_a_failure_names_its_cause_and_the_process_stays(worker):
    pid = worker.call(os.getpid)
    with pytest.raises(CltreeError, match="ValueError: invalid literal"):
        worker.call(int, "x")
    assert worker.call(os.getpid) == pid


def test_the_call_after_a_crash_restarts_the_process(worker):
    pid = worker.call(os.getpid)
    with pytest.raises(WorkerEndedError):
        worker.call(os.kill, pid, signal.SIGKILL)
    assert worker.call(os.getpid) != pid


def test_a_stopped_worker_starts_nothing(worker):
    worker.stop()
    with pytest.raises(WorkerEndedError):
        worker.call(os.getpid)
    assert worker.pid is None


def test_cancelling_ends_the_process_and_its_git(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    async def cancel():
        task = asyncio.create_task(run_in_worker(run_git, tmp_path, *WAITING_GIT))
        (git,) = await asyncio.to_thread(until, lambda: waiting_gits(tmp_path))
        process = git.parent()
        task.cancel()
        await asyncio.wait([task])
        return process

    assert not asyncio.run(cancel()).is_running()
    until(lambda: not waiting_gits(tmp_path))


def test_a_busy_worker_and_its_git_end_with_a_killed_parent(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = "from cltree.core.worker import *; Worker('test').call(*sys.argv[1:])"
    command = [sys.executable, "-c", script, "cltree.core.git:run_git", tmp_path, *WAITING_GIT]
    with subprocess.Popen(command) as parent:
        until(lambda: waiting_gits(tmp_path))
        parent.kill()
    until(lambda: not waiting_gits(tmp_path))


def test_a_prompts_hook_imports_nothing_slow():
    script = "import sys, cltree.hooks.turn_events; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "cltree.core.task" in loaded
    assert not {"logging", "psutil", "multiprocessing", "asyncio"} & set(loaded)


def test_tasks_give_results_in_order_or_the_failure():
    assert together(lambda: 1, lambda: 2) == [1, 2]
    with pytest.raises(ZeroDivisionError):
        together(lambda: 1, lambda: 1 / 0)
