"""Claude's view of the project, in the tree and the status line."""

import psutil
import pytest

from tests.e2e.app import ENTER, pasted
from tests.e2e.journeys import send_prompt, start_claude
from tests.hook_events import Conversation


@pytest.fixture
def app(start_recording):
    return start_recording("--hooks")


def wait_for_mark(app, name, mark):
    __tracebackhide__ = True
    app.wait_until(lambda: mark in app.tree_row(name), f"{mark} on {name}")


def test_a_read_file_goes_stale_and_fresh_again(app, conversation, project):
    conversation.read("src/a.py")
    wait_for_mark(app, "src", "◦")
    (project / "src/a.py").write_text("changed")
    wait_for_mark(app, "src", "≠")
    app.wait_for_status("1 stale")
    conversation.read("src/a.py")
    app.move_to("src")
    app.send("l")
    wait_for_mark(app, "a.py", "↯ ~")
    assert "stale" not in app.status()


def test_changes_are_told_apart_by_who_made_them(app, conversation, project):
    with conversation.bash():
        (project / "1.txt").unlink()
        (project / "made.txt").touch()
    wait_for_mark(app, "1.txt", "✻ -")
    wait_for_mark(app, "made.txt", "✻ +")
    (project / "notes.md").write_text("mine")
    wait_for_mark(app, "notes.md", "↯ ~")


def test_m_includes_read_files_and_x_clears_them(app, conversation):
    conversation.read("src/a.py")
    app.focus_tree()
    app.send("m")
    wait_for_mark(app, "a.py", "◦")
    app.send("x")
    app.wait_for_row("No new changes")


def test_f_follows_claude(app, conversation):
    app.focus_tree()
    app.send("f\t")
    app.wait_for_status("following")
    conversation.read("sub dir/src/a.py")
    wait_for_mark(app, "a.py", "›")


def test_a_refusal_is_shown(app, conversation, project):
    write = {"file_path": str(project / "notes.md"), "content": ""}
    assert "deny" in conversation.send("PreToolUse", tool_name="Write", tool_input=write)
    app.wait_for_status("The guard refused Claude's Write of notes.md")


def test_only_this_runs_conversation_is_followed(app, conversation, recorder, project):
    environment = psutil.Process(recorder.pid()).environ() | {"CLTREE_RUN": "other"}
    other = Conversation(project, environment, "two")
    other.folder = project / "src"
    other.read("1.txt")
    conversation.read("notes.md")
    wait_for_mark(app, "notes.md", "◦")
    assert "◦" not in app.tree_row("1.txt")
    app.move_to("1.txt")
    app.send(ENTER)
    recorder.expect(app, pasted(" @1.txt "))


def test_silent_hooks_are_reported(app):
    app.wait_for_status("no hook has arrived")


@pytest.mark.parametrize(("flags", "has_plugin"), [((), False), (("--hooks",), True)])
def test_another_program_gets_the_plugin_only_on_request(
    start_recording, recorder, flags, has_plugin
):
    start_recording(*flags, "--", "last")
    arguments = psutil.Process(recorder.pid()).cmdline()
    assert ("--plugin-dir" in arguments, arguments[-1]) == (has_plugin, "last")


def test_a_mention_after_a_bash_cd_attaches_the_roots_file(start, claude, project):
    claude.prepare([{"tools": [{"name": "Bash", "input": {"command": "cd 'sub dir'"}}]}, "Moved."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    send_prompt(app, "go there")
    app.wait_for_pane("Moved.")
    wait_for_mark(app, "sub dir", "◂")
    app.move_to("src")
    app.send("lj" + ENTER)
    app.wait_for_pane("a.py")
    send_prompt(app, "this one")
    app.wait_until(lambda: len(claude.turns()) > 2, "the request")
    assert "text of the root's module" in claude.turns()[2]
    assert "text of the namesake" not in claude.turns()[2]
