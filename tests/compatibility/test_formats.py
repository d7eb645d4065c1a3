"""Every stored format, as version 1 wrote it. Add samples for a new version; never redo these."""

import contextlib
import json
import os
import sqlite3
import time
from pathlib import Path

import pytest

from cltree.hub.place import locate
from cltree.workspace.registry import old_state_of
from tests.compatibility.surface import cltree, report
from tests.hub.team import untouched

SAMPLES = Path(__file__).parent / "samples"


def sample(name, root):
    text = (SAMPLES / name).read_text()
    return text.replace("{root}", str(root)).replace("{root in hex}", os.fsencode(root).hex())


def run_sql(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def assert_refused(folders, *command):
    with untouched(*folders):
        outcome = cltree(*command)
    assert outcome.status == 1
    assert "newer cltree" in outcome.errors


def raise_version(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture
def ledger(user):
    """Holds a read of a.txt. The conversation is made recent, or it would be pruned."""
    path = Path(old_state_of(str(user.root))[0], "ledger.sqlite")
    run_sql(path, sample("ledger-1.sql", user.root))
    run_sql(path, f"UPDATE conversations SET seen = {time.time_ns()}")
    return path


@pytest.fixture
def turns(user):
    """Holds a turn that changed a.txt, deleted b.txt and created c.txt."""
    path = Path(old_state_of(str(user.root))[0], "turns.sqlite")
    run_sql(path, sample("turns-1.sql", user.root))
    run_sql(path, f"UPDATE entries SET started = {time.time_ns()}, ended = {time.time_ns()}")
    store = path.with_name("turns.git")
    for name, data in json.loads(sample("turns-1-store.json", user.root)).items():
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        if data is None:
            (store / name).mkdir(exist_ok=True)
        else:
            (store / name).write_bytes(bytes.fromhex(data))
    user.write({"a.txt": "changed\n", "c.txt": "c\n"})
    (user.root / "b.txt").unlink()
    return path


@pytest.fixture
def result(user):
    report("hub", "sync")
    path = locate(user.root).result_path
    path.write_text(sample("hub-result-1.json", user.root))
    return path


@pytest.fixture
def agent_files(user):
    names = {
        "agentfile.yaml": "agentfile-1.yaml",
        ".cltree/manifest.json": "manifest-1.json",
        "AGENTS.md": "regions-1.md",
    }
    user.write({path: sample(name, user.root) for path, name in names.items()})


def test_the_ledger_opens(user, ledger):
    report("edit", "a.txt", "--old", "a", "--new", "edited")
    assert user.read("a.txt") == "edited\n"
    assert not report("edit", "b.txt", "--old", "b", "--new", "unread", status=1)["ok"]


def test_a_newer_ledger_is_refused(user, ledger):
    run_sql(ledger, "PRAGMA user_version = 999")
    assert_refused([user.root, ledger.parent], "edit", "a.txt", "--old", "a", "--new", "edited")


def test_the_turns_open(user, turns):
    (turn,) = report("turns", "list")["turns"]
    kinds = {file["path"]: file["kind"] for file in turn["files"]}
    assert kinds == {"a.txt": "modified", "b.txt": "deleted", "c.txt": "created"}
    assert "-a\n+changed\n" in report("turns", "diff")["patch"]
    report("turns", "restore", "1")
    assert user.is_clean()


@pytest.mark.parametrize("action", ["list", "diff", "restore 1"])
def test_newer_turns_are_refused(user, turns, action):
    run_sql(turns, "PRAGMA user_version = 999")
    assert_refused([user.root, turns.parent], "turns", *action.split())


def test_the_hub_result_opens(result):
    assert report("hub", "status").items() >= json.loads(result.read_text()).items()
    assert report("hub", "sync")["status"] == "ok"


@pytest.mark.parametrize("action", ["status", "sync", "remove"])
def test_a_newer_hub_result_is_refused(user, result, action):
    raise_version(result, '"version": 1', '"version": 999')
    before = result.read_bytes()
    assert_refused([user.root, locate(user.root).clone], "hub", action)
    assert result.read_bytes() == before


def test_the_agentfile_and_the_manifest_open(user, agent_files):
    status = report("context", "status")
    assert {"id": "base", "version": 1} in status["fragments"]
    assert status["edits"] == []
    assert ".cltree/hooks/base-uncommitted.sh" in status["missing"]  # Only the manifest has it.
    report("context", "update", "--apply", "--yes", "--allow-exec-adapters")
    assert not report("context", "update")["drift"]


@pytest.mark.parametrize("action", ["status", "update --apply --yes", "init --yes"])
@pytest.mark.parametrize(
    ("name", "key"), [("agentfile.yaml", "version: "), (".cltree/manifest.json", '"version": ')]
)
def test_newer_agent_files_are_refused(user, agent_files, name, key, action):
    raise_version(user.root / name, f"{key}1", f"{key}999")
    assert_refused([user.root], "context", *action.split())
