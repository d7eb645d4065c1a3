"""Turns as the hooks open and close them."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from cltree.turns.records import open_records
from cltree.turns.snapshots.index import locked
from tests.e2e.app import CLTREE
from tests.hook_events import Conversation
from tests.hooks.events import logged
from tests.turns.project import contents
from tests.waiting import wait_until


@pytest.fixture
def environment(project):
    return {**os.environ, "CLTREE_PROJECT": str(project.root), "CLTREE_RUN": "run"}


@pytest.fixture
def talk(project, environment):
    return Conversation(project.root, environment)


def test_outside_changes_are_restored_only_when_named(project, talk):
    project.write({"d/gone": "mine"})
    with talk.turn("  tidy up\nand more"):
        with talk.bash():
            project.shell("echo claude > a.txt")
        project.shell("echo mine > b.txt; rm d/gone")
    project.write({"c.txt": "between turns"})
    assert project.history.turns()[0].prompt == "tidy up"
    assert project.history.plan_restore(1).changes == (("a.txt", "restore"),)
    assert project.history.plan_restore(1).left_to("outside") == ("b.txt", "d/gone")
    assert project.history.plan_restore(1, ["b.txt"]).changes == (("b.txt", "restore"),)
    with talk.turn("again"):
        pass
    assert project.files() == {}


def test_a_moved_folder_and_a_removal_before_a_write_are_claudes(project, talk):
    project.write({"d/x": "x"})
    write = {"tool_name": "Write", "tool_input": {"file_path": f"{project.root}/made"}}
    with talk.turn("move"):
        with talk.bash():
            project.shell("mv d e; rm a.txt")
        talk.send("PreToolUse", **write)
        project.write({"made": "new"})
        talk.send("PostToolUse", **write)
    kinds = {"a.txt": "deleted", "d/x": "deleted", "e/x": "created", "made": "created"}
    assert project.files() == kinds


def test_a_turn_with_no_stop_is_closed_by_the_next_prompt_or_the_app(project, talk):
    talk.send("SessionStart", source="startup")
    for name in ("a.txt", "b.txt"):
        talk.send("UserPromptSubmit", prompt="interrupted")
        project.write({name: "new"})
    assert [turn.is_open for turn in project.history.turns()] == [False, True]
    project.history.close_open_turn("run")
    talk.send("SessionStart", source="clear")
    paths = [[file.path for file in turn.files] for turn in project.history.turns()]
    assert paths == [["a.txt"], ["b.txt"]]
    assert project.history.at_start_of_run("run", "a.txt") == b"old a.txt\n"


def test_a_background_task_belongs_to_the_last_prompt(project, talk):
    with talk.turn("start a task"), talk.bash():
        project.write({"a.txt": "new"})
    project.write({"c.txt": "between turns"})
    with talk.turn("<task-notification>done</task-notification>"), talk.bash():
        project.write({"b.txt": "new"})
    assert [turn.prompt for turn in project.history.turns()] == ["start a task"]
    assert project.files() == {"a.txt": "modified", "b.txt": "modified"}


def test_a_step_goes_ahead_of_a_late_snapshot(project, talk):
    with locked(project.checkout):
        talk.send("UserPromptSubmit", prompt="hurry")
        talk.send("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    talk.send("Stop")
    assert b"hurry (incomplete)" in project.turns_command("list").stdout


def test_a_failed_snapshot_still_lets_the_news_through(project, talk):
    talk.read("a.txt")
    open(project.checkout.repository.store.folder, "w").close()
    project.write({"a.txt": "new"})
    assert "a.txt" in talk.send("UserPromptSubmit", prompt="go")
    talk.send("Stop")
    assert [(turn.is_open, turn.is_complete) for turn in project.history.turns()] == [(0, 0)]
    assert "turns: " in logged()


def test_the_background_snapshot_ends_with_claude(project, environment):
    def workers():
        return [
            process
            for process in psutil.process_iter(["cwd"])
            if process.info["cwd"] == str(project.root) and process.pid != claude.pid
        ]

    script = (
        "import subprocess, sys; subprocess.run(sys.argv[1], shell=True,"
        " input=sys.argv[2].encode(), stdout=subprocess.PIPE); print(flush=True); sys.stdin.read()"
    )
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "cwd": "."})
    command = [sys.executable, "-c", script, f"'{CLTREE}' hook || true", event]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with locked(project.checkout):
        with subprocess.Popen(command, cwd=project.root, env=environment, **pipes) as claude:
            claude.stdout.readline()
            assert len(workers()) == 1
        wait_until(lambda: not workers())


def test_a_turn_belongs_to_the_process_above_the_hooks_shell(project, environment):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": ".", "prompt": "go"}
    options = {"cwd": project.root, "env": environment, "input": json.dumps(event).encode()}
    subprocess.run(f"'{CLTREE}' hook || true", shell=True, check=True, **options)
    with open_records(project.checkout) as records:
        assert [turn.process for turn in records.turns()] == [psutil.Process().pid]


def test_a_home_folder_has_no_turns(project, environment):
    with Conversation(project.root, environment | {"HOME": str(project.root)}).turn("go"):
        pass
    assert project.history.turns() == []


def test_the_real_claude_codes_turn_is_shown_restored_and_brought_back(
    claude, repository, home, monkeypatch
):
    def tool(name, **arguments):
        return {"tools": [{"name": name, "input": arguments}]}

    monkeypatch.setenv("CLTREE_STATE_DIR", str(home / "state"))
    plugin = subprocess.check_output([CLTREE, "plugin"], text=True).strip()
    repository.write({"a.txt": "old a.txt\nmine\n", "b.txt": "old, mine\r\n", "draft": "mine"})
    before = contents(repository.root)
    replies = [
        tool("Read", file_path="{cwd}/a.txt"),
        tool("Edit", file_path="{cwd}/a.txt", old_string="old", new_string="new"),
        tool("Bash", command="sed -i.bak s/old/new/ b.txt && rm b.txt.bak"),
        tool("Bash", command="rm c.txt"),
        tool("Write", file_path="{cwd}/d.txt", content="made\n"),
        {"text": "done"},
        {"text": "noted"},
    ]
    claude.prepare(replies, permission_mode="acceptEdits")
    arguments = ("--plugin-dir", plugin, "--allowedTools", "Bash")
    with claude.conversation(repository.root, *arguments) as say:
        say("change four files")
        after = contents(repository.root)
        assert repository.files() == {
            "a.txt": "modified",
            "b.txt": "modified",
            "c.txt": "deleted",
            "d.txt": "created",
        }
        assert b"cltree turns restore 2\n" in repository.turns_command("restore", "1").stdout
        assert contents(repository.root) == before
        say("what now?")
    told = claude.turns()[-1]
    assert (
        'undid your work on \\"change four files\\"' in told
        and "These files have changed" not in told
    )
    assert "- a.txt\\n- b.txt\\n- c.txt\\n- d.txt (removed)" in told
    assert repository.turns_command("restore", "2").returncode == 0
    assert contents(repository.root) == after
    assert logged() == ""


def open_turns(project):
    return [(turn.prompt, turn.is_open) for turn in project.history.turns()]


@pytest.mark.parametrize("has_jobs", [True, False])
def test_conversations_that_inherit_one_run_keep_their_own_turns(project, environment, has_jobs):
    one, two = (
        Conversation(project.root, environment | {"CLAUDE_JOB_DIR": f"/{name}" * has_jobs}, name)
        for name in ("one", "two")
    )
    with one.turn("first"):
        two.send("SessionStart", source="startup")
        with two.turn("second"), two.bash():
            project.write({"b.txt": "the second's"})
        assert open_turns(project) == [("first", True), ("second", False)]
    first, second = project.history.turns()
    assert [file.is_outside for file in (*first.files, *second.files)] == [True, False]


@pytest.mark.parametrize("inherited", [{"CLAUDE_JOB_DIR": "/jobs/a1"}, {"CLTREE_PROJECT": "/else"}])
def test_an_app_does_not_close_a_turn_that_only_inherited_its_run(project, environment, inherited):
    Conversation(project.root, environment | inherited).send("UserPromptSubmit", prompt="go")
    project.history.close_open_turn("run")
    assert open_turns(project) == [("go", True)]


def test_clear_closes_an_interrupted_turn(project, environment, talk):
    talk.send("UserPromptSubmit", prompt="go")
    Conversation(project.root, environment, "two").send("SessionStart", source="clear")
    assert open_turns(project) == [("go", False)]


def test_work_that_moves_to_the_background_is_still_recorded(project, environment, talk, tmp_path):
    talk.send("UserPromptSubmit", prompt="go")
    (tmp_path / "state.json").write_text('{"movedFromSessionId": "one"}')
    moved = Conversation(project.root, environment | {"CLAUDE_JOB_DIR": str(tmp_path)}, "two")
    moved.send("SessionStart", source="fork")
    with moved.bash():
        project.write({"a.txt": "new"})
    moved.send("Stop")
    assert open_turns(project) == [("go", False)]
    assert project.files() == {"a.txt": "modified"}


def test_a_snapshot_that_fails_is_reported_to_the_user(project, talk):
    os.mkfifo(project.root / ".gitignore")
    message = json.loads(talk.send("UserPromptSubmit", prompt="go"))["systemMessage"]
    assert "not recorded" in message and ".gitignore" in message
