"""The list of conversations in the app, with a stand-in for Claude and its supervisor."""

import shutil
import subprocess

import pytest

from tests.conversations.supervisor import Supervisor, job
from tests.e2e.app import CTRL_Q, ENTER, F2, IN_PANE


@pytest.fixture
def supervisor(tmp_path_factory, monkeypatch):
    return Supervisor(tmp_path_factory.mktemp("bin"), monkeypatch)


@pytest.fixture
def api(project, supervisor):
    root = project / ".claude/worktrees/api"
    subprocess.run(["git", "worktree", "add", "-qb", "api", root], cwd=project, check=True)
    (root / "only-here").touch()
    supervisor.lists([job("a1", root, "api")])
    return root


@pytest.fixture
def app(start, supervisor):
    app = start(columns=140)
    app.wait_for_pane("I am first")
    return app


def open_list(app, *texts):
    app.focus_tree()
    app.send("T")
    for text in ("Conversations", *texts):
        app.wait_for_pane(text)


def switch(app, name, greeting):
    open_list(app, name)
    app.send(ENTER)
    app.wait_for_pane(f"I am {greeting}")
    app.wait_for_status(IN_PANE)


def test_a_background_conversation_is_offered_and_opens_with_its_own_tree(api, app, supervisor):
    app.wait_for_status("api in the background: T in the tree")
    switch(app, "api", "a1")
    app.wait_for_row("only-here")
    app.send("hello")
    app.wait_until(lambda: supervisor.typed("a1") == "hello")
    switch(app, "project", "first")
    app.wait_until(lambda: not app.tree_row("only-here"))
    assert supervisor.typed("first") == ""


def test_a_held_mention_goes_only_to_its_own_conversation(api, app, supervisor):
    supervisor.prints("first", "\x1b]7501;state=blocked\a")
    app.wait_for_status("Claude: blocked")
    app.move_to("notes.md")
    app.send(ENTER)
    app.wait_for_status("notes.md waits")
    app.send("T")
    app.wait_for_pane("api")
    app.send(ENTER)
    app.wait_for_pane("I am a1")
    app.wait_for_status("project needs you")
    supervisor.prints("first", "\x1b]7501;state=idle\a")
    app.wait_until(lambda: "notes.md" in supervisor.typed("first"))
    assert supervisor.typed("a1") == ""


def test_one_out_of_view_is_named_in_the_status_line_and_its_notification(api, app, supervisor):
    switch(app, "api", "a1")
    supervisor.prints("a1", "\x1b]7501;state=working\a")
    app.wait_for_status("Claude: working")
    switch(app, "project", "first")
    supervisor.prints("a1", "\x1b]7501;state=done\a\x1b]9;Claude is waiting\a")
    app.wait_for_status("api is done")
    app.wait_until(lambda: b"\x1b]9;api: Claude is waiting\a" in app.output())
    switch(app, "api", "a1")
    app.wait_until(lambda: "is done" not in app.status())


def test_one_with_no_pane_is_told_of_too(api, supervisor, start):
    supervisor.lists([job("a1", api, "api", status="busy")])
    app = start(columns=140)
    app.wait_for_status("api in the background")
    supervisor.lists([job("a1", api, "api", status="waiting")])
    app.wait_for_status("api needs you")
    app.wait_until(lambda: b"\x1b]9;api: needs you\a" in app.output())


def test_plus_starts_one_and_quitting_leaves_it_working(app, supervisor, project):
    open_list(app)
    app.send("+a b" + ENTER)
    app.wait_for_status("cannot name a worktree")
    app.send("\x15docs" + ENTER)
    app.wait_for_pane("I am job0")
    app.wait_for_row("notes.md")
    app.wait_for("docs · worktree-docs")
    supervisor.prints("job0", "\x1b]7501;state=working\a")
    app.wait_for_status("Claude: working")
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    assert '"docs" goes on' in app.text()


def test_plus_starts_the_apps_own_agent_where_that_is_not_claude(start, project):
    app = start("--command", "sh -c 'echo \"in ${PWD##*/}\"; cat'")
    app.wait_for_pane("in project")
    open_list(app, "command not found")
    app.send("+other" + ENTER)
    app.wait_for_pane("in other")
    app.wait_for("other · worktree-other")


def test_keys_meant_for_a_pane_that_has_ended_reach_no_other(api, app, supervisor):
    switch(app, "api", "a1")
    supervisor.prints("a1", "end")
    app.wait_for_status("The pane of api has closed: it broke")
    app.send("yes")
    app.wait_for_status("Claude does not have the keyboard")
    assert supervisor.typed("first") == ""


def test_a_key_that_is_held_down_while_its_pane_ends_reaches_no_other(api, app, supervisor):
    switch(app, "api", "a1")
    supervisor.prints("a1", "end")
    app.wait_until(lambda: app.send("\x1b[15~") or "Conversations" in app.pane())
    app.send(F2)
    app.wait_for_status(IN_PANE)
    app.send("!")
    assert app.wait_until(lambda: supervisor.typed("first")) == "!"


@pytest.mark.parametrize(("answer", "cause"), [("hangs", "did not answer"), ("old", "failed")])
def test_a_broken_supervisor_gets_a_line_and_the_pane_works(app, supervisor, answer, cause):
    supervisor.lists(answer)
    open_list(app, "on show", f"claude agents {cause}")
    app.send(ENTER)
    app.wait_for_status(IN_PANE)
    app.send("still here")
    app.wait_until(lambda: supervisor.typed("first") == "still here")


def test_a_worktree_deleted_under_its_pane_gets_a_line(api, app, supervisor):
    switch(app, "api", "a1")
    app.wait_for_row("only-here")
    shutil.rmtree(api)
    app.wait_for_status("The worktree api is gone")
    app.send("still here")
    app.wait_until(lambda: supervisor.typed("a1") == "still here")
    open_list(app, "its worktree was deleted")
