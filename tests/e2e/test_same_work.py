"""The real Claude Code does the same work by tools or by Bash, in the project or a worktree."""

import pytest

from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say, turns
from tests.e2e.test_following import FIX, call, wait_for_border
from tests.hooks.test_real_claude import codes, notices
from tests.hooks.test_real_context import bash
from tests.turns.project import Project
from tests.workspace.tree.projects import git

LONG = "".join(f"line {number}\n" for number in range(1, 501))
FILES = {f"{name}.txt": f"old {name}\n" for name in ("changed", "deleted", "edited", "unread")}


def work(root, by_bash):
    def tool(name, file, **arguments):
        return call(name, file_path=f"{root}/{file}", **arguments)

    steps = [
        (tool("Read", "changed.txt"), bash("cat changed.txt")),
        (tool("Read", "deleted.txt"), bash("sed -n 1,5p deleted.txt")),
        (tool("Read", "edited.txt"), bash("grep -n old edited.txt")),
        (
            tool("Edit", "edited.txt", old_string="old", new_string="new"),
            bash("sed -i s/old/new/ edited.txt"),
        ),
        (tool("Write", "made.txt", content="made\n"), bash("cat > made.txt <<'END'\nmade\nEND")),
        (tool("Read", "long.txt", limit=5), bash("cat long.txt | head -5")),
    ]
    names = ("edited", "made", "long", "unread")
    writes = [tool("Write", f"{name}.txt", content="Claude's\n") for name in names]
    return [*(step[by_bash] for step in steps), "Worked.", *writes, "Written."]


def wait_for_marks(app, **expected):
    def marks():
        rows = {name: app.tree_row(f"{name}.txt") for name in expected}
        return {name: "".join(mark for mark in "≠↯✻◦" if mark in row) for name, row in rows.items()}

    app.wait_until(lambda: marks() == expected, lambda: f"{expected}, not {marks()}")


@pytest.mark.parametrize("by_bash", [False, True], ids=["tools", "bash"])
@pytest.mark.parametrize("way", ["at home", "--worktree", "EnterWorktree", "/cd"])
def test_marks_notices_the_turn_and_the_guard_agree(start, claude, project, way, by_bash):
    Project(project).write(FILES | {"long.txt": LONG})
    git(project, "add", ".")
    git(project, "commit", "-m", "More")
    root = project if way == "at home" else project / ".claude/worktrees/fix"
    entering = [call("EnterWorktree", name="fix")] * (way == "EnterWorktree")
    claude.prepare([*entering, *work(root, by_bash)], permission_mode="acceptEdits")
    arguments = ["--worktree", "fix"] * (way == "--worktree")
    app = start_claude(start, claude, "--", *arguments, "--allowedTools", "Bash", columns=200)
    if way == "/cd":
        git(project, "worktree", "add", "-b", "worktree-fix", str(root))
        send_prompt(app, f"/cd {root}")
        wait_for_border(app, FIX)

    say(app, "do the work", "Worked.")
    wait_for_border(app, "project · " if root == project else FIX)
    wait_for_marks(app, changed="◦", deleted="◦", long="◦", edited="✻", made="✻", unread="")
    assert turns(root) == {"do the work": ["edited.txt", "made.txt"]}
    assert Project(root).files() == {"edited.txt": "modified", "made.txt": "created"}

    (root / "changed.txt").write_text("outside\n")
    (root / "deleted.txt").unlink()
    wait_for_marks(app, changed="≠", deleted="≠", long="◦", edited="✻", made="✻", unread="")
    say(app, "overwrite", "Written.")
    assert notices(claude) == [["changed.txt", "deleted.txt (deleted)"]]
    assert codes(claude)[len(entering) :] == [None] * 8 + [2, 2]
    assert "lines 6-500" in claude.tool_results()[-2][0]
    assert (root / "long.txt").read_text() == LONG
    if root != project:
        assert not any(turns(project).values())
        assert (project / "edited.txt").read_text() == FILES["edited.txt"]
