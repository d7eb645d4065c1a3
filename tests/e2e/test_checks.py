"""Whether the work passes, with the real Claude Code and the real pytest."""

import sys

from tests.e2e.app import ENTER, IN_PANE
from tests.e2e.journeys import send_prompt, start_claude

PYTEST = f"{sys.executable} -m pytest -q"


def run_tests(start, claude, project, command, assertion, *later):
    (project / "test_it.py").write_text(f"def test_it():\n    assert {assertion}\n")
    call = {"name": "Bash", "input": {"command": command}}
    claude.prepare([{"tools": [call]}, "All tests pass.", *later], permission_mode="acceptEdits")
    app = start_claude(start, claude, "--path", project, "--", "--allowedTools", "Bash")
    send_prompt(app, "run the tests")
    app.wait_for_pane("All tests pass.")
    return app


def test_a_failure_shows_whatever_claude_says_and_its_output_can_be_sent(start, claude, project):
    app = run_tests(start, claude, project, PYTEST, "1 == 2", "I see.")
    app.wait_for_panel("✗ pytest failed")
    app.wait_for_status("pytest failed")
    app.focus_tree()
    app.send("!")
    app.wait_for_status("Output")
    app.wait_for("1 failed")
    app.send(ENTER)
    app.wait_for_status(IN_PANE)
    app.wait_for_pane("Pasted text")
    send_prompt(app, "mend it")
    app.wait_for_pane("I see.")
    assert "The end of the output of" in claude.turns()[-1]


def test_a_failure_behind_a_pipe_is_no_pass(start, claude, project):
    app = run_tests(start, claude, project, f"{PYTEST} | tail -5", "1 == 2")
    app.wait_for_panel("✗ pytest failed")
    row = next(row for row, line in enumerate(app.panel()) if "✗" in line)
    app.click(app.tree_column() + 4, row)
    app.wait_for_status("Output")
    app.wait_for("1 failed")


def test_an_edit_puts_a_pass_out_of_date(start, claude, project):
    write = {"name": "Write", "input": {"file_path": "{cwd}/new.py", "content": "new = 1\n"}}
    app = run_tests(start, claude, project, PYTEST, "True", {"tools": [write]}, "Written.")
    app.wait_for_status("Claude: done")
    app.wait_for_panel("✓ pytest passed")
    send_prompt(app, "add a module")
    app.wait_for_panel("out of date")
    assert "✓" not in app.above_tree()
