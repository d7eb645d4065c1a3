"""A mention reaches the real Claude Code, and names the file that was chosen."""

import json
import shlex
import time

import pytest

from cltree.app.inserts import SETTLING_SECONDS
from tests.e2e.app import CLTREE, ENTER, ESCAPE, IN_PANE
from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say
from tests.e2e.test_claude import RENDERERS, outlast_the_dialogs_guard
from tests.e2e.test_following import call
from tests.needs import need_program


def choose_and_see_it_wait(app, name):
    app.click(*app.wait_for_row(name))
    app.wait_for_status(f"{name} waits; Backspace cancels")
    app.send("\t")
    app.wait_for_status(f"{name} waits for Claude")


@RENDERERS
def test_a_mention_waits_through_each_menu(start, claude, renderer):
    claude.prepare(["Seen."], renderer=renderer)
    app = start_claude(start, claude, columns=160)
    menus = [("/model", "Default", "1.txt"), ("/config", "Search settings", "notes.md")]
    for command, sign, name in [*menus, ("\x0f", "detailed transcript", "my file.txt")]:
        if command.startswith("/"):
            send_prompt(app, command)
        else:
            app.send(command)
        app.wait_for_pane(sign)
        choose_and_see_it_wait(app, name)
        time.sleep(3 * SETTLING_SECONDS)  # Long enough for a wrong insertion.
        assert "waits" in app.status()
        if command == "/config":  # The first only leaves its search.
            app.send(ESCAPE)
            app.wait_for_pane("space to toggle")
        app.send(ESCAPE)
        app.wait_until(lambda: "waits" not in app.status(), "the wait to end")
        app.wait_for_pane(name)
        if command.startswith("/"):
            app.send("\x15")
            app.wait_until(lambda name=name: name not in app.pane(), "an empty prompt")
    say(app, "look", "Seen.")
    assert "text of the spaced file" in claude.turns()[-1]


def test_a_mention_does_not_land_between_two_dialogs(start, claude, project):
    first, second = (call("Write", file_path=f"{project}/{n}", content="x") for n in ("A.c", "B.c"))
    claude.prepare([first, second | {"delay": 0.3}, "Written."])
    app = start_claude(start, claude, columns=160)
    send_prompt(app, "write")
    app.wait_for_pane("create A.c")
    app.wait_for_status("blocked")
    choose_and_see_it_wait(app, "1.txt")
    outlast_the_dialogs_guard()
    app.send("1")
    app.wait_for_pane("create B.c")
    assert "1.txt waits" in app.status()
    outlast_the_dialogs_guard()
    app.send("1")
    app.wait_for_pane("@1.txt")
    assert (project / "B.c").exists()


@pytest.mark.parametrize(
    "flags", [["--no-hooks"], ["--", "--settings", '{"disableAllHooks":true}']]
)
def test_with_no_word_from_a_hook_the_path_is_absolute(start, claude, project, flags):
    claude.prepare([call("Bash", command="cd 'sub dir'"), "Moved.", "Seen."])
    app = start_claude(start, claude, *flags, columns=200)
    say(app, "move", "Moved.")
    app.click_row("src")
    app.click_row("a.py")
    app.wait_for_pane(f"{project}/src/a.py")
    say(app, "explain", "Seen.")
    assert "text of the root's module" in claude.turns()[-1]
    assert "text of the namesake" not in claude.turns()[-1]


def test_a_claude_with_another_look_still_gets_its_mention(start, tmp_path):
    program = tmp_path / "claude"
    program.write_text("#!/bin/sh\nprintf '\\033]7501;state=idle\\a ask> '\nexec cat\n")
    program.chmod(0o755)
    app = start("--command", str(program))
    app.wait_for_status("Claude: idle")
    app.move_to("1.txt")
    app.send(ENTER)
    app.wait_for_pane("1.txt")
    app.wait_for_status(IN_PANE)


@pytest.mark.parametrize("setting", ["disableSideloadFlags", "allowManagedHooksOnly"])
@pytest.mark.parametrize("is_seen", [True, False])
def test_claude_starts_under_a_managed_setting(start, claude, tmp_path, setting, is_seen):
    """The policy is in a mount namespace: the app's, or only Claude's, as a server's would be."""
    (tmp_path / "policy").mkdir()
    (tmp_path / "policy/managed-settings.json").write_text(json.dumps({setting: True}))
    bwrap = [need_program("bwrap"), "--dev-bind", "/", "/", "--tmpfs", "/etc"]
    bwrap += ["--bind", str(tmp_path / "policy"), "/etc/claude-code"]
    claude.prepare(["Hello."])
    if is_seen:
        app = start(*bwrap[1:], CLTREE, program=bwrap[0], env=claude.env, columns=200)
    else:
        script = claude.program.read_text().replace("exec ", f"exec {shlex.join(bwrap)} ", 1)
        claude.program.write_text(script)
        app = start(env=claude.env, columns=200)
    is_known = is_seen or setting == "disableSideloadFlags"
    app.wait_for_status(f"{setting}; no read marks" if is_known else "no hook has arrived")
    app.wait_for_status("Claude: idle")
    app.wait_for_pane("❯")
    say(app, "greet", "Hello.")
