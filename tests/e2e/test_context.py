from tests.context.running import context, install


def test_managed_files_a_handoff_and_drift_are_shown(start_recording, project):
    install(project)
    context(project, "handoff", "--note", "Go on")
    app = start_recording()
    app.wait_for_status("handoff")
    app.wait_until(lambda: "§" in app.tree_row("AGENTS.md"), "the mark of a managed file")
    assert "§" not in app.tree_row("notes.md") and "drift" not in app.status()
    (project / "CLAUDE.md").unlink()
    app.wait_for_status("context drift")
