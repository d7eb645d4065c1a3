"""The guard's questions, as the real Claude Code shows them."""

from tests.e2e.journeys import send_prompt, start_claude


def test_an_edit_that_cannot_be_judged_opens_a_dialog_with_the_cause(start, claude, project):
    notes = {"file_path": "{cwd}/notes.md"}
    edit = {**notes, "old_string": "first", "new_string": "second"}
    calls = [{"name": "Read", "input": notes}, {"name": "Edit", "input": edit}]
    claude.prepare([*({"tools": [call]} for call in calls), "Over."], permission_mode="acceptEdits")
    app = start_claude(start, claude, "--path", project, "--tree-width", "20")
    (project / ".cltree").mkdir(exist_ok=True)
    (project / ".cltree/config.toml").write_text("[guard")
    send_prompt(app, "update the notes")
    app.wait_for_pane("Do you want to")
    app.wait_for_pane("cltree leaves this edit to you")
    app.wait_for_pane("TOML")
    assert (project / "notes.md").read_text() == "first draft\n"


def test_a_slip_in_a_pattern_is_shown_while_other_edits_go_on(start, claude, project):
    write = {"name": "Write", "input": {"file_path": "{cwd}/new.md", "content": "new\n"}}
    claude.prepare([{"tools": [write]}, "Over."], permission_mode="acceptEdits")
    (project / ".cltree").mkdir(exist_ok=True)
    (project / ".cltree/config.toml").write_text('[guard]\nprotected = ["./vendor"]')
    app = start_claude(start, claude, "--path", project, "--tree-width", "20")
    send_prompt(app, "write it")
    app.wait_for_pane("Over.")
    app.wait_for_pane("./vendor")
    assert (project / "new.md").read_text() == "new\n"
