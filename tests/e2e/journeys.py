"""Steps with the real Claude Code that several tests share."""

from tests.e2e.app import ENTER, IN_PANE


def start_claude(start, claude, *arguments, **options):
    app = start(*arguments, env=claude.env, **options)
    app.wait_for_status("Claude: idle")
    app.wait_for_pane("❯")
    return app


def send_prompt(app, text):
    # Claude Code takes an Enter that comes in one read with text as part of a paste.
    app.send(text)
    app.wait_for_pane(text)
    app.send(ENTER)


def attach_a_file_and_see_an_edit(start, claude, project, *, renderer="fullscreen", **options):
    notes = {"file_path": "{cwd}/notes.md"}
    edit = {**notes, "old_string": "first", "new_string": "second"}
    replies = [
        {"tools": [{"name": "Read", "input": notes}]},
        {"tools": [{"name": "Edit", "input": edit}]},
        "The notes are edited.",
    ]
    claude.prepare(replies, renderer=renderer, permission_mode="acceptEdits")
    arguments = ["--path", project, "--tree-width", "30"]
    app = start_claude(start, claude, *arguments, cwd=project.parent, **options)
    app.wait_for_row("notes.md")
    unmarked = {name: app.tree_row(name)[1:-1] for name in ("notes.md", "1.txt")}

    app.move_to("my file.txt")
    app.send(ENTER)
    app.wait_for_pane('@"my file.txt"')
    app.wait_for_status(IN_PANE)
    send_prompt(app, "update the notes")
    app.wait_for_pane("The notes are edited.")
    app.wait_for_status("Claude: done")

    assert "text of the spaced file" in claude.turns()[0]
    assert (project / "notes.md").read_text() == "second draft\n"
    app.wait_until(
        lambda: app.tree_row("notes.md")[1:-1] not in ("", unmarked["notes.md"]),
        "a mark on notes.md",
    )
    assert app.tree_row("1.txt")[1:-1] == unmarked["1.txt"]
