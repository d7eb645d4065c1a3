"""The real Claude Code goes into worktrees and out of them, and the app goes with it."""

import json

import pytest

from tests.e2e.app import CTRL_Q, ENTER, ESCAPE, IN_PANE
from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say, turns
from tests.e2e.test_claude import SLOW_REPLY, outlast_the_dialogs_guard
from tests.needs import need_program
from tests.workspace.tree.projects import git

FIX = "fix · worktree-fix"


def call(tool, **arguments):
    return {"tools": [{"name": tool, "input": arguments}]}


def wait_for_mark(app, name):
    app.wait_until(
        lambda: not app.tree_row(name).strip("│ ").endswith(name) and app.tree_row(name),
        f"a mark on {name}",
    )


def wait_for_border(app, text):
    app.wait_until(lambda: f" {text}" in app.tree()[0], f"{text!r} in the border")


@pytest.mark.parametrize("way", ["--worktree", "EnterWorktree", "/cd"])
def test_the_tree_diffs_and_mentions_follow_into_a_worktree(start, claude, project, way):
    worktree = project / ".claude/worktrees/fix"
    notes = {"file_path": f"{worktree}/notes.md"}
    replies = [call("EnterWorktree", name="fix"), "Entered."] * (way == "EnterWorktree")
    replies += [call("Read", **notes), call("Edit", **notes, old_string="first", new_string="2nd")]
    claude.prepare([*replies, "Edited.", "Seen."], permission_mode="acceptEdits")
    arguments = ["--", "--worktree", "fix"] * (way == "--worktree")
    app = start_claude(start, claude, *arguments, columns=200)
    if way == "EnterWorktree":
        say(app, "enter", "Entered.")
    elif way == "/cd":
        git(project, "worktree", "add", "-b", "worktree-fix", str(worktree))
        send_prompt(app, f"/cd {worktree}")
    wait_for_border(app, FIX)
    say(app, "edit", "Edited.")
    app.wait_until(lambda: "✻" in app.tree_row("notes.md"), "the mark of Claude's change")
    app.wait_for_status("1 unreviewed")

    app.move_to("notes.md")
    app.send("d")
    app.wait_for_pane("2nd draft")
    app.send("q")
    app.wait_for_status(" Tree ")
    app.send(ENTER)
    app.wait_for_pane("@notes.md")
    (worktree / "notes.md").write_text("the worktree's copy\n")
    say(app, "and this", "Seen.")
    assert "the worktree's copy" in claude.turns()[-1]
    assert (project / "notes.md").read_text() == "first draft\n"


def test_leaving_a_worktree_shows_the_project_unchanged(start, claude, project):
    replies = [call("EnterWorktree", name="fix"), "Entered."]
    replies += [call("ExitWorktree", action="keep"), "Left."]
    claude.prepare(replies, permission_mode="acceptEdits")
    app = start_claude(start, claude, "-a", columns=200)
    say(app, "enter", "Entered.")
    wait_for_border(app, FIX)
    say(app, "leave", "Left.")
    wait_for_border(app, "project · ")
    (project / "1.txt").write_text("mine\n")
    wait_for_mark(app, "1.txt")
    app.wait_until(lambda: "◂" not in app.tree_row(".claude"), "Claude's place to be read anew")
    assert app.tree_row(".claude").strip("│ ").endswith(".claude")


def test_the_tree_goes_home_when_its_worktree_is_removed(start, claude, project):
    worktree = project.parent / "fix"
    git(project, "worktree", "add", "-b", "worktree-fix", str(worktree))
    app = start_claude(start, claude, columns=200)
    send_prompt(app, f"/cd {worktree}")
    wait_for_border(app, FIX)
    git(project, "worktree", "remove", "-ff", str(worktree))
    wait_for_border(app, "project · ")
    app.wait_for_row("notes.md")


@pytest.mark.parametrize("ending", ["escape", "quit"])
def test_a_turn_in_a_worktree_is_closed(start, claude, project, ending):
    worktree = project / ".claude/worktrees/fix"
    write = call("Write", file_path=f"{worktree}/new.txt", content="x")
    claude.prepare([write, SLOW_REPLY], permission_mode="acceptEdits")
    app = start_claude(start, claude, "--", "-w", "fix", columns=200)
    wait_for_border(app, FIX)
    send_prompt(app, "write")
    app.wait_for_pane("Still thinking")
    if ending == "escape":
        app.send(ESCAPE)
    else:
        app.send(CTRL_Q)
        app.agree("Quit?")
        app.wait_for_exit()
    app.wait_until(lambda: turns(worktree) == {"write": ["new.txt"]}, lambda: turns(worktree))


def test_resuming_a_worktrees_conversation_follows_it(start, claude, project):
    claude.prepare([call("EnterWorktree", name="fix"), "Entered."], permission_mode="acceptEdits")
    app = start_claude(start, claude, "--", "--name", "earlier", columns=200)
    say(app, "enter", "Entered.")
    app.send(CTRL_Q)
    app.wait_for_exit()

    app = start_claude(start, claude, columns=200)
    wait_for_border(app, "project · ")
    send_prompt(app, "/resume")
    app.wait_for_pane("ctrl+w to show all")
    outlast_the_dialogs_guard()
    app.send("\x17")
    app.wait_for_pane("worktree-fix")
    outlast_the_dialogs_guard()
    app.send(ENTER)
    wait_for_border(app, FIX)


def test_the_sandboxs_placeholders_show_nothing(start, claude, project):
    need_program("bwrap"), need_program("socat")
    sandbox = {"enabled": True, "enableWeakerNestedSandbox": True}
    (claude.home / ".claude").mkdir(parents=True)
    (claude.home / ".claude/settings.json").write_text(json.dumps({"sandbox": sandbox}))
    claude.prepare([call("Bash", command="sleep 3"), "Ran."])
    app = start_claude(start, claude, "-a", columns=200)
    send_prompt(app, "run")
    app.wait_until((project / ".bashrc").exists, "a placeholder")
    (project / "during.txt").write_text("x")
    wait_for_mark(app, "during.txt")
    assert not app.tree_row(".bashrc")
    app.wait_for_pane("Ran.")
    app.wait_until(lambda: not (project / ".bashrc").exists(), "the placeholder to go")
    (project / "after.txt").write_text("x")
    wait_for_mark(app, "after.txt")
    assert "unreviewed" not in app.status()
    assert not app.tree_row(".bashrc")
    app.wait_until(lambda: "◂" not in app.tree_row(".claude"), "Claude's place to be read anew")
    assert app.tree_row(".claude").strip("│ ").endswith(".claude")
    assert IN_PANE in app.status()
