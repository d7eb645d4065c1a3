"""One turn for one piece of work, wherever and however the real Claude Code does it."""

import json
import shlex
import subprocess

import pytest

from cltree.core.state import state_dir
from tests.e2e.app import CLTREE
from tests.hooks.events import logged
from tests.hooks.test_real_claude import edit, tool
from tests.hooks.test_real_context import bash, write
from tests.needs import need_program
from tests.turns.project import Project, contents


@pytest.fixture
def converse(claude, repository, home, monkeypatch):
    monkeypatch.setenv("CLTREE_STATE_DIR", str(home / "state"))
    plugin = subprocess.check_output([CLTREE, "plugin"], text=True).strip()

    def converse(replies, *arguments, **settings):
        claude.prepare(replies, permission_mode="acceptEdits")
        arguments += ("--plugin-dir", plugin, "--settings", json.dumps(settings))
        return claude.conversation(repository.root, *arguments, "--allowedTools", "Bash")

    yield converse
    assert logged() == ""


def summary(project):
    return [(turn.prompts, turn.is_open, turn.is_complete) for turn in project.history.turns()]


def test_work_after_a_blocking_stop_hook_is_in_the_same_turn(converse, repository):
    hook = {"type": "command", "command": "test ! -e b.txt || { echo tidy up >&2; exit 2; }"}
    replies = [edit("a.txt", "old", "new"), "Done.", bash("rm b.txt"), "Tidied."]
    before = contents(repository.root)
    with converse(replies, hooks={"Stop": [{"hooks": [hook]}]}) as say:
        say("work")
        assert summary(repository) == [(("work",), False, True)]
    assert repository.files() == {"a.txt": "modified", "b.txt": "deleted"}
    repository.restore(1)
    assert contents(repository.root) == before


def test_a_failed_request_ends_the_turn(converse, repository):
    before = contents(repository.root)
    with converse([edit("a.txt", "old", "new"), {"error": "refused"}]) as say:
        say("work")
        assert summary(repository) == [(("work",), False, True)]
        assert repository.files() == {"a.txt": "modified"}
        repository.restore(1)
    assert contents(repository.root) == before


def test_listing_from_claudes_sandbox_leaves_the_live_turn_alone(converse, claude, repository):
    need_program("bwrap"), need_program("socat")
    listing = f"touch {shlex.quote(state_dir())}/probe; ls -A; {CLTREE} turns list"
    replies = [edit("a.txt", "old", "new"), bash(listing), edit("b.txt", "old", "new")]
    with converse(replies, sandbox={"enabled": True, "enableWeakerNestedSandbox": True}) as say:
        say("work")
    output, has_failed = claude.tool_results()[1]
    assert "Read-only file system" in output and ".bashrc" in output
    assert "work (open)" in output and not has_failed
    assert summary(repository) == [(("work",), False, True)]
    assert repository.files() == {"a.txt": "modified", "b.txt": "modified"}


@pytest.mark.parametrize("by_bash", [False, True])
def test_files_in_an_added_folder_are_named_and_restored(converse, repository, by_bash):
    library = Project(repository.root.parent / "lib")
    library.write({"old.py": "old\n", "other.py": "other\n"})
    before = contents(library.root)
    steps = [
        (edit("../lib/old.py", "old", "new"), bash("sed -i s/old/new/ ../lib/old.py")),
        (write("../lib/new.py"), bash("cd ../lib && echo made > new.py")),
    ]
    with converse([step[by_bash] for step in steps], "--add-dir", "../lib") as say:
        say("work")
    kinds = {f"{library.root}/new.py": "created", f"{library.root}/old.py": "modified"}
    assert repository.files() == kinds
    assert repository.turns_command("restore", "1").returncode == 0
    assert contents(library.root) == before


def test_a_new_worktree_is_no_change_of_the_main_checkout(converse, repository):
    enter = {"tools": [{"name": "EnterWorktree", "input": {"name": "fix"}}]}
    inside = edit(".claude/worktrees/fix/a.txt", "old", "new")
    with converse([edit("b.txt", "old", "new"), enter, inside]) as say:
        say("work")
    worktree = Project(repository.root / ".claude/worktrees/fix")
    assert summary(repository) == summary(worktree) == [(("work",), False, True)]
    assert repository.files() == {"b.txt": "modified"}
    assert worktree.files() == {"a.txt": "modified"}

    repository.shell("git worktree remove -ff .claude/worktrees/fix")
    assert b"+new a.txt" in repository.turns_command("diff", "-p", worktree.root).stdout


def test_a_prompt_that_only_moves_has_one_turn_where_it_ends(converse, repository):
    enter = {"tools": [{"name": "EnterWorktree", "input": {"name": "fix"}}]}
    leave = {"tools": [{"name": "ExitWorktree", "input": {"action": "keep"}}]}
    with converse([enter, "Entered.", leave, "Left."]) as say:
        say("enter")
        say("leave")
    worktree = Project(repository.root / ".claude/worktrees/fix")
    assert summary(worktree) == [(("enter",), False, True)]
    assert summary(repository) == [(("leave",), False, True)]


def test_a_command_that_ends_in_a_new_worktree_ends_its_step(converse, repository):
    with converse([bash("rm a.txt; git worktree add -q fix && cd fix"), bash("rm b.txt")]) as say:
        say("work")
    (turn,) = repository.history.turns()
    assert [(step.status, len(step.files)) for step in turn.steps] == [(0, 1)]
    assert repository.files() == {"a.txt": "deleted"}
    assert Project(repository.root / "fix").files() == {"b.txt": "deleted"}


def test_a_protected_path_is_denied_in_a_worktree(converse, claude, repository):
    repository.write({".cltree/config.toml": '[guard]\nprotected = ["/migrations/"]\n'})
    names = [f".claude/worktrees/fix/{name}" for name in ("migrations/1.sql", "free.sql")]
    with converse([tool("Write", name, content="x") for name in names], "-w", "fix") as say:
        say("work")
        assert [(repository.root / name).exists() for name in names] == [False, True]
    assert "protected" in claude.tool_results()[0][0]
