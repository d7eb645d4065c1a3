"""What the user saves while a command waits or runs is never taken for that command's work."""

import json
import time
from datetime import UTC, datetime

import psutil
import pytest

from cltree.turns.authorship import SHORT_NS
from cltree.turns.steps import find_steps
from tests.turns.test_undo import authors, run, staged, text
from tests.waiting import wait_until


def outlast_a_short_call():
    time.sleep(SHORT_NS / 1e9 + 0.2)


def has_kept(project, name):
    with project.records() as records:
        return any(change.path == name for change in records.changes(1))


def has_noticed(project, name):
    with project.records() as records:
        (step,) = find_steps(records, "1")
    return str(project.root / name) in step.details.get("moments", ())


class Running:
    """A call whose writes the test makes, so that they come before or after a save."""

    def __init__(self, talk, command):
        self._talk, self._call = talk, talk.announce("Bash", command=command)
        self._began = time.monotonic()

    def finish(self, status=0):
        seconds = time.monotonic() - self._began + 0.05
        failure = {"event": "PostToolUseFailure", "error": f"Exit code {status}"} if status else {}
        self._talk.finish(self._call, seconds, **failure)

    def begin(self):
        now, call = datetime.now(UTC).isoformat(), self._call["tool_use_id"]
        entry = {"type": "call-started", "timestamp": now, "toolUseId": call}
        self._talk.transcript.write_text(json.dumps(entry))


@pytest.mark.parametrize(
    "command",
    ["sed -i s/my/MY/ a.txt", "git checkout -- .", "rm a.txt", "echo x >> a.txt", "sh overwrite"],
)
def test_a_save_during_the_dialog_of_a_command_comes_back(talk, project, command):
    project.write({"overwrite": "echo x > a.txt"})
    with talk.turn():
        call = talk.announce("Bash", command=command)
        talk.send("PermissionRequest", tool_name="Bash")
        project.write({"a.txt": "my save\n"})
        wait_until(lambda: has_kept(project, "a.txt"))
        time.sleep(1)  # The user reads the dialog.
        began = time.monotonic()
        project.shell(command)
        talk.finish(call, time.monotonic() - began + 0.05)
    assert run(project, "restore", "1")[0] == 0
    assert text(project, "a.txt") == "my save\n"


def test_a_folder_that_is_made_during_a_dialog_is_watched_too(talk, project):
    with talk.turn():
        talk.announce("Bash", command="./format.sh")
        talk.send("PermissionRequest", tool_name="Bash")
        for name in ("a.txt", "new/first", "new/second"):
            project.write({name: "mine"})
            wait_until(lambda: has_kept(project, name))  # noqa: B023
    assert len(authors(project)) == 3


def test_the_lookout_ends_once_the_command_has_begun(talk, project):
    def lookouts():
        forks = psutil.Process().children()
        return {each for each in forks if each.status() != psutil.STATUS_ZOMBIE} - others

    with talk.turn():
        call, others = talk.announce("Bash", command="make"), set(psutil.Process().children())
        talk.send("PermissionRequest", tool_name="Bash")
        assert lookouts()
        talk.transcript.write_text(json.dumps({"type": "call-started", "id": call["tool_use_id"]}))
        project.write({"a.txt": "half written"})
        wait_until(lambda: not lookouts())
        talk.finish(call)


@pytest.mark.parametrize("is_task", [False, True])
def test_a_command_does_not_own_what_changes_long_after_its_writes(talk, project, is_task):
    project.write({"a.py": "old\n", "b.py": "old\n"})
    command = "black . && sed -i s/old/new/ a.txt b.txt && pytest"
    with talk.turn(background_tasks=[]):
        running = talk.start_task(command) if is_task else Running(talk, command)
        project.shell("sed -i s/old/new/ a.py a.txt b.txt")
        outlast_a_short_call()
        project.write({"b.py": "mine", "b.txt": "mine"})
        if running:
            running.finish()
    status, report = run(project, "restore", "1")
    assert (status, report["left_unsure"]) == (1, ["b.py", "b.txt"])
    found = [text(project, name) for name in ("a.py", "a.txt", "b.py", "b.txt")]
    assert found == ["old\n", "old a.txt\n", "mine", "mine"]


def test_a_save_that_a_late_write_covers_makes_the_file_unsure(talk, project):
    project.write({"src/a.py": "old\n", "src/b.py": "old\n", "src/c.py": "old\n"})
    with talk.turn():
        running = Running(talk, "pytest && black . && sed -i s/old/new/ a.txt b.txt")
        outlast_a_short_call()
        for name in ("a.txt", "src/a.py", "src/c.py"):
            wait_until(lambda: project.write({name: "my old"}) or has_noticed(project, name))  # noqa: B023
        outlast_a_short_call()
        project.shell("sed -i s/old/new/ a.txt b.txt src/a.py src/b.py")
        running.finish()
    unsure = dict.fromkeys(["a.txt", "src/a.py", "src/c.py"], "unsure")
    assert authors(project) == unsure | {"b.txt": "claude", "src/b.py": "claude"}


def test_a_write_that_a_failure_kept_from_running_owns_nothing(talk, project):
    with talk.turn():
        running = Running(talk, "pytest && sed -i s/old/new/ a.txt; echo done > b.txt; false")
        outlast_a_short_call()
        project.write({"a.txt": "mine", "b.txt": "done"})
        running.finish(status=1)
    assert authors(project) == {"a.txt": "unsure", "b.txt": "claude"}


def test_the_output_of_a_long_program_is_its_own(talk, project):
    with talk.turn():
        talk.bash("(echo first; sleep 2.3; echo second) > out.txt", seconds=2.5)
    assert authors(project) == {"out.txt": "claude"}


def test_what_is_staged_during_a_dialog_stays_staged(talk, project):
    def has_noticed():
        with project.records() as records:
            return "c.txt" in find_steps(records, "1")[-1].details["was_staged"]

    project.write({"c.txt": "mine"})
    with talk.turn():
        talk.edit("a.txt", "old", "new")
        call = talk.announce("Bash", command="git add a.txt")
        talk.send("PermissionRequest", tool_name="Bash")
        project.shell("git add c.txt")
        wait_until(has_noticed)
        project.shell("git add a.txt")
        talk.finish(call)
    project.restore(1)
    assert staged(project) == ["c.txt"]


def test_a_cancelled_command_owns_only_its_first_writes_and_what_it_created(talk, project):
    with talk.turn():
        line = "sed -i s/old/new/ a.txt; make; touch new; make; sed -i s/old/new/ b.txt; make"
        running = Running(talk, line)
        outlast_a_short_call()  # In the dialog.
        running.begin()
        project.write({"a.txt": "new"})
        outlast_a_short_call()
        project.write({"new": "", "b.txt": "mine"})
    assert authors(project) == {"a.txt": "claude", "new": "claude", "b.txt": "unsure"}


def test_a_write_in_the_middle_owns_a_file_only_if_it_surely_ran(talk, project):
    project.write({"package.json": "{}", "package-lock.json": "{}"})
    with talk.turn():
        line = "npm install; make && sed -i s/old/new/ a.txt; make && touch b.txt && make"
        running = Running(talk, line)
        outlast_a_short_call()
        project.write({"a.txt": "mine", "b.txt": "new", "package-lock.json": "mine"})
        running.finish()
    assert authors(project) == {"a.txt": "unsure", "b.txt": "claude", "package-lock.json": "unsure"}


def test_a_late_deletion_is_the_commands_only_if_it_names_one(talk, project):
    project.write({"mine.py": "mine"})
    with talk.turn():
        running = Running(talk, "ruff format . && rm a.txt && pytest")
        outlast_a_short_call()
        project.shell("rm a.txt mine.py")
        running.finish()
    assert authors(project) == {"a.txt": "claude", "mine.py": "unsure"}


def test_a_slow_formatter_owns_the_layout_that_changes_while_it_runs(talk, project):
    project.write({"a.js": "f( 1 )", "b.js": "f( 1 )"})
    with talk.turn():
        running = Running(talk, "npx prettier --write .")
        outlast_a_short_call()
        project.write({"a.js": "f(1);\n", "b.js": "f( 2 )"})
        outlast_a_short_call()
        running.finish()
    assert authors(project) == {"a.js": "claude", "b.js": "unsure"}


def test_a_log_that_grows_during_a_dialog_is_stored_only_a_few_times(talk, project):
    def versions(name):
        with project.records() as records:
            return sum(change.path == name for change in records.changes(1))

    def grow():
        with open(project.root / "server.log", "a") as log:
            log.write("line\n")

    project.write({"server.log": "line\n" * 1_100_000})
    with talk.turn():
        talk.announce("Bash", command="./run.sh")
        talk.send("PermissionRequest", tool_name="Bash")
        wait_until(lambda: grow() or versions("server.log") >= 2)
        for _ in range(30):  # Each would be stored, a tenth of a second later.
            grow()
            time.sleep(0.1)
        assert versions("server.log") <= 3
        project.write({"a.txt": "mine"})
        wait_until(lambda: has_kept(project, "a.txt"))
