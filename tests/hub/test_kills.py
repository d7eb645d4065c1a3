"""Syncs that collide, are killed, cannot write, or have nothing to work on."""

import itertools
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from random import Random

import pytest

from tests.hub.team import CLTREE, Clone, hub_of, untouched
from tests.needs import need_program


def script(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
    return path


def killed_at(call, folder):
    """An environment whose git kills the sync in place of that call."""
    script(
        folder / "git",
        # Calls overlap, so each takes its number by creating a file that must not exist.
        'set -C; n=1; until true 2>/dev/null > "$0.call.$n"; do n=$((n + 1)); done',
        f'[ $n = {call} ] && kill -KILL "$PPID" && exit 1',
        f"PATH={shlex.quote(os.environ['PATH'])}",
        f'exec {shlex.quote(shutil.which("git"))} "$@"',
    )
    for ticket in folder.glob("git.call.*"):
        ticket.unlink()
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize("is_first", [True, False], ids=["first sync", "later sync"])
def test_a_kill_at_each_step_is_mended(user, teammate, tmp_path, monkeypatch, is_first):
    state, saved = tmp_path / "state", tmp_path / "saved"
    monkeypatch.setenv("CLTREE_STATE_DIR", str(state))
    state.mkdir()
    if not is_first:
        user.synced()
    shutil.copytree(state, saved, symlinks=True)
    user.git("rm", "-q", "c.txt")
    mine = user.commit({"a.txt": "mine\n", "new/file.txt": "new\n"})
    theirs = teammate.push({"b.txt": "theirs\n"})

    for call in itertools.count(1):
        done = user.hub("sync", env=killed_at(call, tmp_path / "bin"))
        if done.returncode != -signal.SIGKILL:
            break
        print(f"killed at call {call}")
        assert user.synced().has(mine, theirs)
        shutil.rmtree(state)
        shutil.copytree(saved, state, symlinks=True)

    assert done.returncode == 0, done.said
    assert call > 5


@pytest.mark.parametrize("is_first", [True, False], ids=["first sync", "later sync"])
def test_a_kill_halfway_through_the_checkout_is_mended(user, tmp_path, is_first):
    if not is_first:
        user.synced()
    files = {"a.txt": "mine\n", "added.txt": "new\n", "m.stop": "m\n", "z.txt": "z\n"}
    mine = user.commit(files | {".gitattributes": "*.stop filter=stop\n"})
    # The filter runs once the earlier files are written. Its group is the git that the sync began.
    smudge = script(tmp_path / "smudge", '[ -z "$SYNC" ] || kill -KILL "$SYNC" 0', "exec cat")
    user.git("config", "--global", "filter.stop.smudge", smudge)

    prefix = ["sh", "-c", 'SYNC=$$ exec "$@"', "sh"]
    assert user.hub("sync", prefix=prefix, start_new_session=True).returncode == -signal.SIGKILL

    assert user.hub("run", "--no-sync", "--", "true").returncode != 0
    hub = user.synced()
    assert hub.head() == mine
    assert {name: hub.read(name) for name in files} == files


def test_two_syncs_at_once(user, teammate):
    for text in ("with no hub\n", "with a hub\n"):
        mine, theirs = user.commit({"a.txt": text}), teammate.push({"b.txt": text})
        command = [CLTREE, "hub", "sync", "--json", "-p", user.root]
        with untouched(user.root):
            syncs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
            outputs = [sync.communicate()[0] for sync in syncs]
        # The second must wait, or a commit made during a sync would never reach the hub.
        assert [sync.returncode for sync in syncs] == [0, 0], outputs
        last = max(map(json.loads, outputs), key=lambda result: result["ended_at"])
        assert Clone(last["hub_path"]).has(mine, theirs)
    assert hub_of(user.sync()).has(mine, theirs)


def test_a_hub_in_use_is_neither_synced_nor_removed(user):
    hub = user.synced()
    before = hub.head()
    mine = user.commit({"a.txt": "mine\n"})
    command = [CLTREE, "hub", "run", "--no-sync", "--", "sh", "-c", "echo running; cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=user.root, **pipes) as run:
        assert run.stdout.readline() == b"running\n"
        assert user.hub("sync").returncode == user.hub("remove").returncode == 1
        assert hub.head() == before
    assert user.synced().head() == mine


@pytest.mark.parametrize("command", ["sync", "status", "path", "pull", "remove", "run -- true"])
def test_outside_a_repository(tmp_path, command):
    folder = Clone(tmp_path)
    folder.write({"a.txt": "a\n"})
    done = folder.hub(*command.split())
    assert done.returncode in (1, 2) and "repository" in done.said
    assert not list(Path.home().rglob(".git"))


def test_before_the_first_commit(tmp_path):
    user = Clone(tmp_path)
    user.git("init", "-q")
    user.write({"a.txt": "a\n"})
    done = user.hub("sync")
    assert done.returncode == 1 and "commit" in done.said
    assert not list(Path.home().rglob(".git"))
    assert user.commit({}) == user.synced().head()


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


@pytest.mark.parametrize("filler", ["compressible", "random"])
@pytest.mark.parametrize("is_first", [True, False], ids=["first sync", "later sync"])
def test_a_full_disk_leaves_no_half_made_hub(user, is_first, filler):
    """Random bytes fail while the objects are fetched, and zeros while the files are written."""
    hub, before = None if is_first else user.synced(), user.head()
    large = Random(0).randbytes(400_000) if filler == "random" else bytes(400_000)
    mine = user.commit({"a.txt": "mine\n", "added.txt": "new\n", "large.bin": large})

    user.sync(status="failed", preexec_fn=small_disk)

    if hub:
        assert (hub.head(), hub.read("a.txt"), hub.is_clean()) == (before, "a\n", True)
    else:
        assert not list(Path.home().rglob("a.txt"))
    assert user.synced().head() == mine


@pytest.fixture
def unprivileged():
    """A command prefix that makes even root obey permissions."""
    return [] if os.getuid() else [need_program("setpriv"), "--bounding-set=-dac_override"]


def test_a_state_folder_that_cannot_be_written(user, tmp_path, monkeypatch, unprivileged):
    state = tmp_path / "state"
    state.mkdir(0o500)
    monkeypatch.setenv("CLTREE_STATE_DIR", str(state))
    done = user.hub("sync", prefix=unprivileged)
    assert done.returncode == 1 and "Permission denied" in done.said
    assert not list(state.iterdir())


def test_a_denied_write_leaves_the_hub_as_it_was(user, unprivileged):
    before = user.commit({"locked/file.txt": "old\n"})
    hub = user.synced()
    mine = user.commit({"a.txt": "mine\n", "added.txt": "new\n", "locked/file.txt": "new\n"})
    (hub.root / "locked").chmod(0o500)

    said = user.sync(status="failed", prefix=unprivileged)["said"]

    (hub.root / "locked").chmod(0o700)
    assert "locked/file.txt" in said and "Permission denied" in said
    assert (hub.head(), hub.read("a.txt"), hub.is_clean()) == (before, "a\n", True)
    assert user.synced().head() == mine
