"""Conversations that the real Claude Code hands to its supervisor."""

import contextlib
import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.e2e.app import CLTREE, CTRL_Q, ENTER, ESCAPE, IN_PANE
from tests.e2e.journeys import send_prompt
from tests.hooks.test_real_claude import codes
from tests.real_claude import SharedClaude

LEFT = "\x1b[D"


@pytest.fixture
def claude(tmp_path_factory):
    return SharedClaude(tmp_path_factory.mktemp("claude"))


@pytest.fixture
def open_app(start, claude):
    def open_app(root, *arguments, env=None):
        nsenter, *flags = claude.prefix
        arguments = arguments or ("--permission-mode", "acceptEdits")
        options = {"program": nsenter, "cwd": root, "env": claude.env | (env or {})}
        app = start(*flags, CLTREE, "--", *arguments, columns=160, **options)
        app.wait_for_pane("❯")
        app.wait_for_status("Claude: ")
        return app

    return open_app


def tool(name, path, **arguments):
    return {"tools": [{"name": name, "input": {"file_path": str(path), **arguments}}]}


def say(app, prompt, reply):
    send_prompt(app, prompt)
    app.wait_for_pane(reply)
    app.wait_until(lambda: "working" not in app.status(), "the turn's end")


def go_to_background(app, claude, root):
    app.send(LEFT)
    app.wait_for_pane("moved to the background")

    def started():
        return [each for each in claude.background() if each["cwd"] == str(root) and "pid" in each]

    return app.wait_until(started, "the supervisor to list it")[0]


def turns(root, **env):
    command = [CLTREE, "turns", "list", "--json"]
    listed = json.loads(subprocess.check_output(command, cwd=root, env=os.environ | env))["turns"]
    return {turn["prompt"]: [file["path"] for file in turn["files"]] for turn in listed}


@pytest.mark.parametrize("ending", ["quit", "hang-up", "kill -9"])
def test_a_background_conversation_outlives_the_app(open_app, claude, project, ending):
    read, write = tool("Read", project / "notes.md"), tool("Write", project / "new", content="x")
    with claude.serve(["First reply.", read, write, "Second reply."], project):
        app = open_app(project)
        app.move_to("1.txt")
        app.send(ENTER)
        app.wait_for_pane("@1.txt")
        app.wait_for_status(IN_PANE)
        say(app, "look at it", "First reply.")
        before = go_to_background(app, claude, project)
        panes = []
        for each in app.processes():
            with contextlib.suppress(psutil.NoSuchProcess):  # Hooks come and go.
                panes += [each] * bool(each.terminal() and "--plugin-dir" in each.cmdline())
        pane = min(panes, key=lambda each: each.create_time())
        leader = pane.parent()

        if ending == "quit":
            app.send(CTRL_Q)
        elif ending == "hang-up":
            app.hang_up()
        else:
            os.kill(app.pid(), signal.SIGKILL)
        app.wait_for_exit()
        app.wait_until(lambda: not {pane, leader} & {*app.processes()}, "the pane's end")
        if ending == "quit":
            assert f"goes on; return with: cltree -- attach {before['id']}" in app.text()
        assert [each.get("pid") for each in claude.background()] == [before["pid"]]

        app = open_app(project, "attach", before["id"])
        say(app, "carry on", "Second reply.")
        assert "text of the numbered file" in claude.turns()[-1]
        app.wait_until(lambda: "◦" in app.tree_row("notes.md"), "the mark of a read")
        app.wait_until(lambda: "✻" in app.tree_row("new"), "the mark of Claude's change")
        app.wait_until(lambda: turns(project)["carry on"] == ["new"], "the turn")


def test_a_conversation_keeps_what_it_read_in_the_background(open_app, claude, project):
    writes = [tool("Write", project / name, content="x") for name in ("notes.md", "1.txt")]
    with claude.serve([tool("Read", project / "notes.md"), "Seen.", *writes, "Tried."], project):
        app = open_app(project)
        say(app, "read it", "Seen.")
        go_to_background(app, claude, project)
        app.send(ENTER)
        app.wait_for_pane("for agents")
        app.wait_for_status("Claude: ")
        say(app, "write both", "Tried.")
        assert codes(claude) == [None, None, 2]


def test_each_project_keeps_its_rules_and_state(open_app, claude, project, tmp_path):
    other, state, config = tmp_path / "other", str(tmp_path / "state"), tmp_path / "config"
    (other / ".cltree").mkdir(parents=True)
    (other / ".cltree/config.toml").write_text('[guard]\nprotected = ["/ours"]\n')
    (config / "cltree").mkdir(parents=True)
    (config / "cltree/config.toml").write_text('[guard]\nprotected = ["mine"]\n')
    writes = [tool("Write", other / name, content="x") for name in ("ours", "mine", "free")]
    with claude.serve(["In one.", "In the other.", *writes, "Tried all."], project, other):
        first = open_app(project)
        say(first, "start the supervisor", "In one.")
        go_to_background(first, claude, project)

        app = open_app(other, env={"CLTREE_STATE_DIR": state, "XDG_CONFIG_HOME": str(config)})
        say(app, "hello there", "In the other.")
        job = go_to_background(app, claude, other)["id"]
        app.send(ENTER)
        app.wait_for_pane("for agents")
        app.wait_for_status("Claude: ")
        say(app, "write three", "Tried all.")

        assert {path.name for path in other.iterdir()} == {".cltree", "free"}
        app.wait_until(lambda: "✻" in app.tree_row("free"), "the mark of Claude's change")
        app.wait_until(lambda: turns(other, CLTREE_STATE_DIR=state)["write three"] == ["free"])
        assert turns(project) == {"start the supervisor": []}
        app.send(CTRL_Q)
        app.wait_for_exit()
        assert f"goes on; return with: cltree -- attach {job}" in app.text()


def test_the_app_follows_what_attach_and_the_agents_view_show(open_app, claude, project):
    with claude.serve(["Seen."], project), contextlib.chdir(project):
        for name in ("first", "second"):
            claude.run("--bg", "--name", name, "-w", name)
        jobs = {each["name"]: each["id"] for each in claude.background()}
        app = open_app(project, "attach", jobs["first"])
        app.wait_until(lambda: "first · worktree-first" in app.tree()[0], "the first worktree")

        app.send(LEFT)
        app.wait_for_pane("describe a task")
        app.click(*app.wait_for_row("1.txt"))
        app.wait_for_status("1.txt waits")
        app.send("\x7f")
        app.wait_for_status("Cancelled")
        app.send(ESCAPE)
        app.wait_for_status(IN_PANE)
        app.click(*app.wait_for(" second "))
        app.wait_until(lambda: "second · worktree-second" in app.tree()[0], "the second worktree")

        (project / ".claude/worktrees/second/notes.md").write_text("the second's copy\n")
        app.wait_for_panel("~ notes.md")  # The list of changes pushes the tree down.
        app.click(*app.wait_for_row("notes.md"))
        app.wait_until(lambda: "notes.md" in "".join(app.pane().split()), "a path that may wrap")
        say(app, "read it", "Seen.")
        assert "the second's copy" in claude.turns()[-1]
