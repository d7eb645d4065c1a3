"""Finding and undoing the step that broke a test, with the real Claude Code."""

import os
import subprocess

from tests.e2e.app import CTRL_Q, ENTER, IN_PANE
from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say
from tests.e2e.test_changes import bash
from tests.e2e.test_checks import PYTEST


def ask_for_bisect(app):
    app.wait_for_panel("failed")
    app.focus_tree()
    app.send("!")
    app.wait_for_status("b bisect")
    app.send("b")
    app.wait_for("scratch copy")


def test_the_seventh_of_twelve_steps_is_named_and_undone(start, claude, project):
    (project / "price.py").write_text("RATE = 2\n")
    (project / "test_it.py").write_text(
        "import price\ndef test_it():\n    assert price.RATE == 2\n"
    )
    steps = [bash(f"echo {number} > step{number}.txt") for number in range(1, 13)]
    steps[6] = bash("echo 'RATE = 30' > price.py")
    check = bash(f"cd {project} && {PYTEST} | tail -5")
    claude.prepare([*steps[:4], "One.", *steps[4:8], "Two.", *steps[8:], check, "Three."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    for prompt, reply in (("begin", "One."), ("change the rate", "Two."), ("finish", "Three.")):
        say(app, prompt, reply)
    ask_for_bisect(app)
    app.agree("Run it to find the step?")
    app.wait_for_status("bisect: run")
    app.wait_for("pytest first fails after step 3 of turn 2")
    assert "change the rate" in app.text() and "+RATE = 30" in app.text()
    assert subprocess.run(PYTEST.split(), cwd=project).returncode == 1
    app.send("u")
    app.agree("Change 1 file?")
    app.wait_for_status("Restored")
    assert subprocess.run(PYTEST.split(), cwd=project).returncode == 0
    kept = {path.read_text() for path in project.glob("step*.txt")}
    assert kept == {f"{number}\n" for number in range(1, 13) if number != 7}


def test_a_result_waits_for_the_keyboard_and_can_be_inserted(start, claude, project, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    wait = f"test ! -e {tmp_path}/armed || (rm {tmp_path}/armed; cat {gate})"
    (project / "Makefile").write_text(f"test:\n\t@{wait}\n\ttest ! -e broken\n")
    claude.prepare([bash("echo oops > broken"), bash("make test"), "Done.", "I see."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    say(app, "break it", "Done.")
    (tmp_path / "armed").touch()
    ask_for_bisect(app)
    app.agree("Run it to find the step?")
    with gate.open("w"):
        app.send("\x1b[D")
        app.wait_until(lambda: "Output" not in app.status(), "the tree")
    app.wait_for_status("bisect: step 1 of turn 1")
    app.send("!b")
    app.wait_for("+oops")
    app.send(ENTER)
    app.wait_for_status(IN_PANE)
    app.wait_for_pane("Pasted text")
    send_prompt(app, "mend it")
    app.wait_for_pane("I see.")
    assert "make test first fails after step 1 of turn 1" in claude.turns()[-1]


def test_stopping_it_or_quitting_ends_the_command(start, claude, project, tmp_path):
    (project / "Makefile").write_text(
        f"test:\n\t! test -p {tmp_path}/p || sleep 600 > {tmp_path}/p\n\tfalse\n"
    )
    claude.prepare([bash("echo oops > broken"), bash("make test"), "Done."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    say(app, "break it", "Done.")
    os.mkfifo(pipe := tmp_path / "p")
    ask_for_bisect(app)
    app.agree("Run it to find the step?")
    with pipe.open() as held:
        app.send("b")
        app.agree("Stop the bisect?")
        assert held.read() == ""  # It ends when its last writer does.
    app.send("b")
    app.agree("Run it to find the step?")
    with pipe.open() as held:
        app.send(CTRL_Q)
        app.wait_for_exit()
        assert held.read() == ""
