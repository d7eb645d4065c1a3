"""The list of changed files above the tree, and the words for marks."""

import os
import re
import subprocess

import pytest

from tests.e2e.app import ENTER, ESCAPE, F2, pasted
from tests.e2e.journeys import start_claude
from tests.e2e.test_background import say
from tests.hook_events import Conversation


def bash(command):
    return {"tools": [{"name": "Bash", "input": {"command": command}}]}


def shell(project, script):
    subprocess.run(["sh", "-ec", script], cwd=project, check=True)


def wait_for_rows(app, *rows):
    """The whole list, each row without its padding."""

    def shown():
        lines = app.above_tree().splitlines()
        return [" ".join(line.strip("│┃›").split()) for line in lines if line[0] == "│"]

    app.wait_until(lambda: [row for row in shown() if row[0] in "+~-→"] == list(rows), f"{rows}")


@pytest.fixture
def app(start_recording, project):
    shell(project, "echo more >> 1.txt; echo more >> src/a.py")
    app = start_recording()
    wait_for_rows(app, "~ 1.txt +1", "~ src/a.py +1")
    return app


def test_five_files_in_closed_folders_are_all_named(start, claude, project):
    script = (
        "mkdir -p .github/w; seq 3 > .github/w/ci.yml; seq 2 | tee src/?.py src/b.py sub*/src/a.py"
    )
    claude.prepare(
        [bash("cat src/a.py sub*/src/a.py notes.md"), bash(f"{script}; rm notes.md"), "Done."]
    )
    app = start_claude(start, claude, "--", "--allowedTools", "Bash", columns=200)
    assert app.tree_top() == 0
    say(app, "build it", "Done.")
    wait_for_rows(
        app,
        "+ .github/w/ci.yml +3 Claude ●",
        "- notes.md −1 Claude ●",
        "~ src/a.py +2 −1 Claude ●",
        "+ src/b.py +2 Claude ●",
        "~ sub dir/src/a.py +2 −1 Claude ●",
    )
    app.wait_for_panel("5 changed +9 −3 · 5 to review")


def test_a_cache_has_no_mark_and_stale_files_are_quiet_once_told(start, claude, project):
    cache = "mkdir .c; echo '*' >.c/.gitignore; touch .c/x; cat 1.txt notes.md src/a.py"
    claude.prepare([bash(cache), "Read.", "Told."])
    app = start_claude(start, claude, "-a", "--", "--allowedTools", "Bash")
    say(app, "read", "Read.")
    shell(project, "echo mine | tee -a 1.txt notes.md src/a.py")
    app.wait_for_status("3 stale")
    assert re.search(r"\.c [ ◦]+│", app.tree_row(".c "))
    say(app, "go on", "Told.")
    app.wait_until(lambda: "stale" not in app.status(), "a quiet status line")


def test_the_list_follows_git(app, project):
    shell(project, "git mv notes.md moved.md; git checkout -q 1.txt; mkdir new; seq 4 > new/x")
    wait_for_rows(app, "→ moved.md", "+ new/x +4", "~ src/a.py +1")
    shell(project, "git config core.autocrlf true; printf 'first draft\\r\\nb\\r\\n' > moved.md")
    shell(project, "git add -A 2>/dev/null; git commit -qm all")
    app.wait_until(lambda: app.tree_top() == 0, "no list")


def test_keys_work_in_it_and_leave_the_trees_cursor(app, recorder):
    app.move_to("notes.md")
    app.send("sj")
    app.wait_for_status("modified · ")
    app.send("d")
    app.wait_for_pane("more")
    app.send("q" + ENTER)
    recorder.expect(app, pasted(" @src/a.py "))
    assert "›" in app.tree_row("notes.md")
    app.send(F2 + "gk" + ENTER)
    recorder.expect(app, pasted(" @src/a.py "))
    app.send(F2 + "H")
    app.wait_until(lambda: app.tree_top() == 0, "no list")


def test_it_takes_half_at_most_and_shows_the_last_write(app, project):
    shell(project, "for n in $(seq 100); do echo $n > f$n; done")
    app.wait_for_panel("102 changed +102 −0")
    assert app.tree_top() <= app.rows // 2
    shell(project, "seq 7 > zebra")
    app.wait_until(lambda: re.search(r"zebra +\+7", app.above_tree()), "the last write")


def test_a_click_lands_on_the_row_that_was_pressed(app, project, recorder):
    column, row = app.wait_for_row("notes.md")
    app.send(f"\x1b[<0;{column + 1};{row + 1}M")
    shell(project, "touch a b")
    app.wait_for_panel("4 changed")
    app.send(f"\x1b[<0;{column + 1};{row + 1}m")
    recorder.expect(app, pasted(" @notes.md "))


def test_an_open_viewer_follows_the_cursor(app):
    app.move_to("1.txt")
    app.send("pJ")
    app.wait_for_pane("the spaced file")
    app.send("tj")
    app.wait_for_pane("first draft")
    app.wait_for_status(" Tree ")
    app.click_row("1.txt")
    app.wait_for_pane("the numbered file")
    app.send(ESCAPE)
    app.wait_for_pane("recording")


def test_from_200_columns_the_pane_stays_in_view(start_recording, recorder):
    app = start_recording(columns=200)
    app.move_to("notes.md")
    app.send("p")
    app.wait_for("first draft")
    recorder.print("Claude goes on")
    app.wait_for("Claude goes on")
    assert "first draft" in app.text()


def test_a_rows_diff_shows_what_its_counts_do(start_recording, project):
    shell(project, "echo from before the run >> 1.txt")
    conversation = Conversation(project, os.environ)
    app = start_recording("--hooks")
    with conversation.turn("look around"):
        pass
    app.wait_for_panel("1 changed")
    app.focus_tree()
    app.send("sd")
    app.wait_for_pane("from before the run")


def test_a_narrow_heading_cuts_no_number(start_recording, project):
    shell(project, "seq 1200 >> 1.txt")
    start_recording(columns=80, rows=24).wait_for_panel("1 file +1,200 −0")
