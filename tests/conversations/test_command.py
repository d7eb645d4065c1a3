"""`cltree conversations list` and `new`, on real git and real hooks."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from cltree.claude.launch import plan_launch
from cltree.conversations.listing import list_conversations
from cltree.workspace.checkout import Checkout
from tests import hook_events
from tests.conversations.supervisor import Supervisor, job


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True).strip()


@pytest.fixture
def project(tmp_path):
    (root := tmp_path / "shop").mkdir()
    (root / "api.py").write_text("def price(item):\n    return 1\n")
    for words in ("init -q", "add .", "commit -qm Start"):
        git(root, *words.split())
    return root


@pytest.fixture
def supervisor(tmp_path_factory, monkeypatch):
    return Supervisor(tmp_path_factory.mktemp("bin"), monkeypatch)


def worktree(project, name):
    git(project, "worktree", "add", "-qb", f"worktree-{name}", f".claude/worktrees/{name}")
    return project / ".claude/worktrees" / name


def run(folder, *words):
    command = [sys.executable, "-m", "cltree", "conversations", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, input="")


def listed(folder, *keys):
    done = run(folder, "list", "--json")
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["conversations"]
    return [tuple(row[key] for key in keys or ("name", "state")) for row in rows]


def hooks(root, session, job_id=None, **variables):
    variables |= {"CLAUDE_JOB_DIR": f"/jobs/{job_id}"} if job_id else {}
    conversation = hook_events.Conversation(root, os.environ | variables, session)
    conversation.send("SessionStart", source="startup")
    return conversation


def test_those_that_wait_come_first_and_other_projects_stay_out(project, supervisor, tmp_path):
    git(project, "worktree", "add", "-qb", "far", tmp_path / "beside")
    git(project, "clone", "-q", ".", "vendor")
    supervisor.lists(
        [
            job("a1", worktree(project, "docs"), status="busy", state="working"),
            job("b2", tmp_path / "beside", "zebra", status="waiting", state="blocked"),
            job("c3", tmp_path, "another project"),
            job("c4", project / "vendor", "a clone inside"),
            {"kind": "interactive", "sessionId": "d5", "cwd": str(project), "status": "idle"},
            job("--help", project),
            "no row",
        ]
    )
    expected = [
        ("b2", "zebra", "blocked", "far", str(tmp_path / "beside")),
        ("a1", "docs", "working", "worktree-docs", str(project / ".claude/worktrees/docs")),
        ("d5", "shop", "idle", "main", str(project)),
    ]
    for folder in (project, tmp_path / "beside"):
        assert listed(folder, "id", "name", "state", "branch", "root") == expected


@pytest.mark.parametrize(("given", "shown"), [("shop-8f", "shop"), ("issue-12", "issue-12")])
def test_a_name_that_claude_made_from_the_folder_is_none_of_its_own(
    project, supervisor, given, shown
):
    supervisor.lists([job("a1", project, given, kind="interactive")])
    assert listed(project, "name") == [(shown,)]


def test_the_hooks_alone_follow_a_conversation_through_its_states(project):
    claude = hooks(worktree(project, "docs"), "one")
    assert listed(project) == [("docs", "idle")]
    for event, fields, state in [
        ("UserPromptSubmit", {"prompt": "go"}, "working"),
        ("Notification", {"notification_type": "permission_prompt"}, "blocked"),
        ("Notification", {"notification_type": "idle_prompt"}, "idle"),
        ("Stop", {}, "done"),
        ("Notification", {"notification_type": "idle_prompt"}, "done"),
        ("StopFailure", {}, "error"),
        ("SessionEnd", {}, "ended"),
    ]:
        claude.send(event, **fields)
        assert listed(project) == [("docs", state)]
    assert "command not found; this list has only what the hooks" in run(project, "list").stderr


def test_one_that_was_killed_is_no_longer_listed_as_working(project):
    start = "from tests.conversations.test_command import *; hooks(sys.argv[1], 'one')"
    subprocess.run([sys.executable, "-c", start, project], check=True)
    hooks(project, "two")
    assert listed(project, "id") == [("two",)]


def test_a_conversation_is_one_row_across_backgrounding_and_clear(project, supervisor):
    hooks(project, "before", CLTREE_RUN="app").send("SessionEnd")
    hooks(project, "forked", "a1").send("SessionEnd")
    hooks(project, "cleared", "a1")
    assert listed(project, "id") == [("a1",)]
    supervisor.lists([job("a1", project, "named")])
    assert listed(project, "id", "name") == [("a1", "named")]
    supervisor.lists("old")
    assert listed(project, "id", "name") == [("a1", "named")]


@pytest.mark.parametrize(
    ("fields", "events", "state"),
    [
        ({"state": "blocked"}, [], "idle"),
        ({"state": "working"}, ["UserPromptSubmit", "Stop"], "done"),
        ({"state": "working"}, ["UserPromptSubmit"], "idle"),
        ({"state": "blocked"}, ["UserPromptSubmit", "Stop"], "blocked"),
        ({"state": "failed", "status": None, "pid": None}, [], "error"),
    ],
)
def test_the_two_sources_agree_on_a_state(project, supervisor, fields, events, state):
    claude = hooks(project, "a1-session", "a1")
    for event in events:
        claude.send(event)
    supervisor.lists([job("a1", project, **fields)])
    assert listed(project) == [("shop", state)]


def test_a_row_has_its_lines_its_check_and_its_hunks(project, supervisor):
    claude = hooks(root := worktree(project, "docs"), "a1-session", "a1")
    supervisor.lists([job("a1", root, "\x1b[2Jmanual")])
    with claude.turn("write it"):
        with claude.bash("printf 'a\\nb\\n' > new.txt"):
            (root / "new.txt").write_text("a\nb\n")
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "t"}
        claude.send("PreToolUse", **call)
        claude.send("PostToolUseFailure", **call, error="Exit code 1\n1 failed")
    check = {"name": "pytest", "verdict": "failed", "out_of_date": False}
    assert listed(project, "added", "removed", "check", "hunks") == [(2, 0, check, 1)]
    shown = run(project, "list").stdout
    assert "worktree-docs · +2 −0 in 1 file · ✗ pytest failed · 1 hunk to review" in shown
    assert "\x1b" not in shown
    (root / "mine.txt").write_text("by hand\n")
    assert listed(project, "check") == [(check | {"out_of_date": True},)]
    git(root, "add", "mine.txt"), git(root, "commit", "-qm", "Mine")
    assert listed(project, "check") == [(check | {"out_of_date": True},)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("old", "failed: error: unknown option"), ("hangs", "did not answer"), ({}, "gave no list")],
)
def test_a_supervisor_that_cannot_say_leaves_the_hooks_list(project, supervisor, answer, cause):
    hooks(project, "one")
    supervisor.lists(answer)
    done = run(project, "list")
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["shop", "idle"])
    assert f"claude agents {cause}" in done.stderr


def test_a_supervisor_without_the_flag_for_finished_ones_is_still_asked(project, supervisor):
    (supervisor.folder / "no-all").touch()
    supervisor.lists([job("a1", project)])
    assert listed(project, "id") == [("a1",)]


def test_a_worktree_deleted_by_hand_is_named_until_git_forgets_it(project, supervisor):
    hooks(root := worktree(project, "docs"), "one").send("SessionEnd")
    supervisor.lists([job("a1", other := worktree(project, "api"))])
    for folder in (root, other):
        shutil.rmtree(folder)
    assert listed(project, "root", "deleted") == [(str(other), True), (str(root), True)]
    assert run(project, "list").stdout.count("its worktree was deleted") == 2
    supervisor.lists([])
    git(project, "worktree", "prune")
    assert listed(project) == []


def test_new_sets_a_worktree_up_before_claude_starts_there(project, supervisor, settings_file):
    (project / ".gitignore").write_text(".env\n")
    (project / ".worktreeinclude").write_text(".env\n")
    (project / ".env").write_text("A=1\n")
    saved = 'args = ["--continue", "--model", "opus"]'
    settings_file.write_text(f'{saved}\n[projects."{project}"]\nsetup = "cp .env set-up"\n')
    assert run(project, "new", "api").returncode == 0
    folder, held, *words = supervisor.calls()[-1]
    assert folder == str(project / ".claude/worktrees/api")
    assert {"api.py", ".env", "set-up"} <= set(held)
    assert words[0] == "--plugin-dir"
    assert words[2:] == ["--model", "opus", "--bg", "--name", "api"]
    assert listed(project, "name", "branch") == [("api", "worktree-api")]
    assert not (project / "set-up").exists()


@pytest.mark.parametrize(
    ("words", "setup", "answer", "cause"),
    [
        (["../up"], "true", [], "cannot name a worktree"),
        (["a b"], "true", [], "cannot name a worktree"),
        (["x.lock"], "true", [], "cannot name a worktree"),
        (["taken"], "true", [], "the branch worktree-taken exists"),
        (["api"], "touch junk; echo no disk; exit 3", [], "status 3: no disk"),
        (["api"], "true", "old", "claude --bg failed: error: unknown option"),
        (["api", "--command", "no-such-agent"], "true", [], "command not found"),
    ],
)
def test_a_start_that_fails_changes_nothing(
    project, supervisor, settings_file, words, setup, answer, cause
):
    def state():
        return git(project, "branch"), git(project, "worktree", "list"), sorted(os.listdir(project))

    git(project, "branch", "worktree-taken")
    settings_file.write_text(f'[projects."{project}"]\nsetup = "{setup}"\n')
    supervisor.lists(answer)
    before, done = state(), run(project, "new", *words)
    assert done.returncode and cause in done.stderr
    assert state() == before


def test_a_name_in_use_leaves_that_worktree_alone(project, supervisor):
    (work := worktree(project, "api") / "work").write_text("mine")
    assert "exists already" in run(project, "new", "api").stderr
    assert work.read_text() == "mine"


def test_new_needs_a_repository_with_a_commit(tmp_path, supervisor):
    assert "needs a git repository" in run(tmp_path, "new", "api").stderr
    git(tmp_path, "init", "-q")
    assert "needs a commit" in run(tmp_path, "new", "api").stderr


def test_another_agent_runs_in_a_plain_worktree_and_its_work_lands(project):
    agent = "sh -c 'echo 1 > made && git add made && git commit -qm Made'"
    assert run(project, "new", "other", "--command", agent).returncode == 0
    deadline = time.monotonic() + 30
    while listed(project) != [("other", "ended")]:
        assert time.monotonic() < deadline
    assert run(project, "land", "other", "--check", "test -f made").returncode == 0
    assert (project / "made").exists()
    assert "no conversation is called nobody" in run(project, "land", "nobody").stderr


def test_an_agent_that_cannot_start_leaves_no_worktree(project, supervisor, tmp_path):
    (agent := tmp_path / "agent").write_text("no program")
    agent.chmod(0o755)
    done = run(project, "new", "other", "--command", str(agent))
    assert (done.returncode, "cannot start agent" in done.stderr) == (1, True)
    assert (listed(project), (project / ".claude").exists()) == ([], False)
    assert run(project, "new", "other", "--command", "true").returncode == 0


def test_a_name_that_is_not_found_is_refused_in_json(project, supervisor):
    done = run(project, "land", "nobody", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "refused")


def test_an_idle_claude_is_stopped_only_if_its_worktree_can_then_go(project, supervisor):
    def stays():
        return json.loads(run(project, "land", "tax", "--remove", "--json").stdout)["warnings"]

    root = worktree(project, "tax")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=root) as claude:
        supervisor.lists([job("a1", root, pid=claude.pid, status="busy")])
        assert "still at work" in stays()[0]
        supervisor.lists([job("a1", root, pid=claude.pid)])
        with subprocess.Popen(["sort"], stdin=subprocess.PIPE, cwd=root):
            assert stays() == ["the worktree stays: it is in use by sort"]
        for reason in ("on a stick", f"claude session other (pid {os.getpid()} start 1)"):
            git(project, "worktree", "lock", "--reason", reason, root)
            assert "locked" in stays()[0]
            git(project, "worktree", "unlock", root)
        assert claude.poll() is None
        reason = f"claude session tax (pid {claude.pid} start 1)"
        git(project, "worktree", "lock", "--reason", reason, root)
        assert (stays(), root.exists()) == ([], False)
        assert claude.poll() is not None


def test_an_app_whose_own_worktree_was_deleted_still_lists_the_others(project, supervisor):
    supervisor.lists([job("a1", worktree(project, "docs"))])
    own = Checkout(worktree(project, "own"))
    shutil.rmtree(own.path)
    listing = list_conversations(own, plan_launch(project, "claude", ()))
    assert ([e.branch for e in listing.conversations], listing.problem) == (["worktree-docs"], "")
