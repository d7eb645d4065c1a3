"""The app gives the real Claude Code its hooks."""

import os

from tests.e2e.journeys import send_prompt, start_claude
from tests.hooks.events import change_under_the_old_mtime


def test_the_hooks_work_when_cltree_is_not_on_the_path(start, claude, project):
    folders = claude.env["PATH"].split(os.pathsep)
    folders = [folder for folder in folders if not os.path.exists(f"{folder}/cltree")]
    claude.env["PATH"] = os.pathsep.join(folders)
    notes = {"file_path": "{cwd}/notes.md"}
    read = {"tools": [{"name": "Read", "input": notes}]}
    write = {"tools": [{"name": "Write", "input": {**notes, "content": "Claude's\n"}}]}
    claude.prepare([read, "It is read.", write, "It was denied."], permission_mode="acceptEdits")
    app = start_claude(start, claude)
    send_prompt(app, "read the notes")
    app.wait_for_pane("It is read.")
    app.wait_for_status("Claude: done")

    change_under_the_old_mtime(project / "notes.md", "the user's\n")
    send_prompt(app, "replace them")
    app.wait_for_pane("It was denied.")
    assert claude.turns()[-1].count("edit it:\\n- notes.md") == 1
    assert "(code 7)" in claude.tool_results()[-1][0]
    assert (project / "notes.md").read_text() == "the user's\n"
