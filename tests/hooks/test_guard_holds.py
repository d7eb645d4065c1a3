"""No edit is allowed because the guard could not judge it."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess
import sys

import pytest

from cltree.claude.guard.policy import Policy
from cltree.core.git import run_git
from cltree.hooks.plugin import plugin_folder
from cltree.hub.place import locate
from cltree.workspace.checkout import Checkout
from tests.e2e.app import CLTREE
from tests.hooks.events import Agent


def protect(folder, *patterns, text=None):
    (folder / ".cltree").mkdir(parents=True, exist_ok=True)
    text = text or f"[guard]\nprotected = {json.dumps(patterns)}\n"
    (folder / ".cltree/config.toml").write_text(text)


def decision(answer):
    return answer and answer["permissionDecision"]


def call(agent, name, tool="Edit"):
    return agent.payload("PreToolUse", **agent.call(tool, name, old_string="a", new_string="b"))


def edit(agent, name):
    """The hook's decision. `cltree edit` must stop for the same files."""
    decided = decision(agent.run(call(agent, name)))
    command = [CLTREE, "edit", "--json", "-p", ".", name, "--old", "a", "--new", "b"]
    code = json.loads(subprocess.run(command, cwd=agent.root, capture_output=True).stdout)["code"]
    assert {2: "deny", None: "ask"}.get(code) == decided
    return decided


def patched_hook(agent, patch, data):
    code = f"from cltree.hooks import command, handlers, responder\n{patch}\ncommand.main([])"
    env = {**os.environ, "CLAUDE_PROJECT_DIR": str(agent.root)}
    output = subprocess.check_output([sys.executable, "-c", code], input=data, env=env)
    return json.loads(output or b"{}").get("hookSpecificOutput")


@pytest.mark.parametrize(
    "slip", ["./vendor", " vendor/", "../x/../vendor", "vendor\ty", "~/vendor"]
)
def test_a_slip_leaves_the_other_patterns_in_force(agent, root, slip):
    protect(root, "/migrations/", slip)
    assert (edit(agent, "migrations/1.sql"), edit(agent, "vendor/a")) == ("deny", "ask")
    assert edit(agent, "a.txt") is None
    assert "vendor" in agent.warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[guard", "not valid TOML"),
        ("[guard]\nprotect = []", "did you mean protected?"),
        ("[gaurd]\nprotected = []", "guard"),
        ("guard = 1", "must be a table"),
        ("[guard]\nprotected = [1]", "list of strings"),
        ("a" + ".a" * 20_000 + " = 1", "dotted parts"),
    ],
    ids=range(6),
)
def test_broken_settings_ask_and_the_others_apply(agent, root, settings_file, text, cause):
    good = '[guard]\nprotected = ["b.txt"]'
    for mine, theirs in ((good, text), (text, good)):
        settings_file.write_text(mine)
        protect(root, text=theirs)
        answer = agent.run(call(agent, "a.txt"))
        assert decision(answer) == "ask" and cause in answer["permissionDecisionReason"]
        assert decision(agent.run(call(agent, "b.txt"))) == "deny"


def test_off_is_silent(agent, root, settings_file):
    settings_file.write_text('[guard]\nmode = "off"')
    protect(root, text="[guard")
    for data in (call(agent, ".cltree/config.toml"), call(agent, "a.txt")[:-9]):
        assert (agent.run(data), agent.warning) == (None, None)


def test_every_folder_around_each_name_has_a_say(root):
    protect(root, "migrations/")
    protect(root / "api", "/keys/")
    (root / "api/keys").mkdir()
    os.link(root / "a.txt", root / "api/keys/hard")
    (root / "soft").symlink_to("api/keys")
    assert edit(Agent(root / "api"), "migrations/1.sql") == "deny"
    for name in ("api/keys/new", "soft/new", "a.txt"):
        assert edit(Agent(root), name) == "deny"
    assert edit(Agent(root), "keys/new") is None


def test_uncommitted_settings_apply_in_the_hub(root):
    run_git(root, "init", "-q")
    run_git(root, "add", ".")
    run_git(root, "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "first")
    subprocess.run([CLTREE, "hub", "sync"], cwd=root, check=True, capture_output=True)
    protect(root, "/a.txt")
    agent = Agent(locate(root).clone)
    assert (edit(agent, "a.txt"), edit(agent, "b.txt")) == ("deny", None)


def test_an_edit_of_settings_asks_under_any_name(agent, root, settings_file):
    protect(root, "x")
    settings_file.symlink_to(root / "b.txt")
    (root / "b.txt").write_text("")
    os.link(root / ".cltree/config.toml", root / "hard")
    (root / "soft").symlink_to(".cltree")
    (root / "api/.cltree").mkdir(parents=True)
    (root / "api/.cltree/config.toml").symlink_to("../../shared.toml")
    (root / "shared.toml").touch()
    names = [".cltree/config.toml", "new/.cltree/config.toml", "hard", "soft/config.toml"]
    for name in (*names, "b.txt", "shared.toml"):
        assert edit(agent, name) == "ask", name
    assert edit(agent, "config.toml") is None


def test_a_protected_link_is_found_past_many_folders(agent, root):
    protect(root, ".env*")
    for number in range(600):
        (root / f"node_modules/{number}").mkdir(parents=True)
    (root / "apps/web").mkdir(parents=True)
    (root / "apps/web/.env").symlink_to("../../a.txt")
    assert (edit(agent, "a.txt"), edit(agent, "b.txt")) == ("deny", None)
    no_time = "from cltree.claude.guard import policy; policy.SEARCH_LIMIT_SECONDS = 0"
    answer = patched_hook(agent, no_time, call(agent, "a.txt"))
    assert decision(answer) == "ask" and "ran out of time" in answer["permissionDecisionReason"]


def test_a_full_disk_asks_only_where_reads_matter(agent):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    answer = agent.run(call(agent, "a.txt", "Write"), preexec_fn=fill_the_disk)
    assert decision(answer) == "ask" and "ledger" in answer["permissionDecisionReason"]
    assert agent.run(call(agent, "new", "Write"), preexec_fn=fill_the_disk) is None


def test_a_locked_ledger_asks(agent, root):
    agent.read("b.txt")
    brief = "from cltree.core import database; database.TIMEOUT_SECONDS = 0"
    with contextlib.closing(sqlite3.connect(Checkout(root).database(writes=True).path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        answer = patched_hook(agent, brief, call(agent, "a.txt", "Write"))
    assert decision(answer) == "ask" and "locked" in answer["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("__import__('threading').Event().wait()", "gave up")],
    ids=["crash", "deadline"],
)
def test_a_failing_hook_denies_or_asks(agent, root, fault, cause):
    protect(root, "b.txt")
    patch = f"responder.DEADLINE_SECONDS = 0.5; handlers.keep_ledger = lambda *_: {fault}"
    answer = patched_hook(agent, patch, call(agent, "a.txt", "Write"))
    assert decision(answer) == "ask" and cause in answer["permissionDecisionReason"]
    assert decision(patched_hook(agent, patch, call(agent, "b.txt"))) == "deny"


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"b",', b'"b'), (b'"b",', b'"\xff",'), (b'"b",', b"[" * 100_000), (b"session_id", b"other")],
    ids=["open string", "not UTF-8", "deep", "no session"],
)
def test_a_damaged_event_denies_or_asks(agent, root, old, new):
    protect(root, "b.txt")
    assert decision(agent.run(call(agent, "a.txt").replace(old, new))) == "ask"
    assert decision(agent.run(call(agent, "b.txt").replace(old, new))) == "deny"


def test_an_edit_with_no_file_asks(agent):
    assert decision(agent.run(call(agent, None))) == "ask"


@pytest.mark.parametrize(("name", "expected"), [("b.txt", "deny"), ("new", None)])
@pytest.mark.parametrize("order", [1, -1], ids=["content last", "content first"])
def test_a_huge_write_is_judged_in_bounded_memory(agent, root, order, name, expected):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    protect(root, "b.txt")
    decoy = '"file_path": "other", "tool_name": "Read"'
    arguments = [("file_path", str(root / name)), ("content", f"{decoy}@@{decoy}")]
    fields = json.loads(call(agent, name, "Write")) | {"tool_input": dict(arguments[::order])}
    data = json.dumps(dict([*fields.items()][::order])).encode().replace(b"@@", b"x" * 70_000_000)
    limit = limit_memory if sys.platform == "linux" else None
    assert decision(agent.run(data, preexec_fn=limit)) == expected


def test_the_plugin_asks_when_python_cannot_start(agent, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "uninstalled"))
    hooks = json.loads((plugin_folder() / "hooks/hooks.json").read_bytes())["hooks"]
    edits, commands = (
        subprocess.run(each["hooks"][0]["command"], shell=True, capture_output=True, check=True)
        for each in hooks["PreToolUse"]
    )
    answer = json.loads(edits.stdout)["hookSpecificOutput"]
    assert (decision(answer), commands.stdout) == ("ask", b"")


@pytest.mark.parametrize(
    "slip", ["*.{sql,db}", "db\\old.sql", "db//old.sql", "lib/, db/", "db/[old.sql", "ROOT/db"]
)
def test_a_pattern_in_another_syntax_asks(agent, root, slip):
    protect(root, slip.replace("ROOT", str(root)))
    assert (edit(agent, "db/old.sql"), edit(agent, "a.txt")) == ("ask", None)


def test_a_toml_file_needs_no_search_of_the_home_folder(agent, root, monkeypatch):
    monkeypatch.setenv("HOME", str(root))
    no_time = "from cltree.claude.guard import policy; policy.SEARCH_LIMIT_SECONDS = 0"
    assert patched_hook(agent, no_time, call(agent, "pyproject.toml")) is None


def test_a_toml_file_needs_no_search_of_installed_packages(root, monkeypatch):
    for name in ("node_modules/a", ".venv/lib", "src"):
        (root / name).mkdir(parents=True)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert Policy(str(root)).protection(str(root / "pyproject.toml")).doubts == []
    assert listed == [str(root), str(root / "src")]


def test_a_settings_folder_that_links_to_nothing_asks(agent, root):
    (root / ".cltree").symlink_to("../moved")
    assert edit(agent, "a.txt") == "ask"
