"""A landing is killed at each of its writes, and the next command finishes or undoes it."""

import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cltree.core.state import landings_folder
from tests.conversations.landing.shop import CLTREE, script

LANDING = {
    "api.py": "changed\n" * 3000,
    "new/tax.py": "new\n",
    "notes.txt": "theirs\n",
    "old.txt": None,
}
# Runs a script, and dies before its Nth write or git command, counting from one that names a text.
KILLER = """
import os, runpy, sys
left, start, sys.argv = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
def count(event, arguments):
    global left, start
    is_write = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
    is_write |= event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if event == "subprocess.Popen":
        is_write = not {"rev-parse", "config", "status", "merge-base"} & set(arguments[1])
    if is_write and start in str(arguments):
        left, start = left - 1, ""
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def shop(shop):
    shop.tax.commit(LANDING)
    shop.old = shop.commit({"cart.py": "2\n"})
    shop.write({"draft.py": "mine\n", ".env": "KEY=1\n"})
    shop.before = shop.files()
    after = shop.before | {name: text and text.encode() for name, text in LANDING.items()}
    shop.after = {name: data for name, data in after.items() if data is not None}
    return shop


def has_landed(shop):
    """Fails unless it is whole, one way or the other."""
    is_new = shop.head != shop.old
    assert shop.files() == (shop.after if is_new else shop.before)
    assert shop.git("status", "-s", "-uno") == ""
    assert not list((shop / ".git").rglob("*.lock"))
    assert not os.path.exists(landings_folder())
    return is_new


def killed(shop, number, start, command):
    done = shop.run([sys.executable, "-c", KILLER, str(number), start, *command])
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def land_with_git_as(shop, tmp_path, merge):
    """The landing dies too, if that merge does."""
    git = shutil.which("git")
    lines = (f'case "$*" in *--ff-only*) ;; *) exec {git} "$@";; esac', f"git={git}")
    script(tmp_path / "bin/git", *lines, f"{merge} || kill -KILL $PPID")
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    done = shop.run(shop.landing(), env=os.environ | {"PATH": path})
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def kill_in_the_checkout(shop, tmp_path):
    """When git has removed old.txt and written api.py, and has not come to notes.txt."""
    (shop / ".git/info/attributes").write_text("new/tax.py filter=deadly\n")
    deadly = script(tmp_path / "deadly", 'kill -KILL "$PPID"')
    assert land_with_git_as(shop, tmp_path, f'$git -c filter.deadly.smudge={deadly} "$@"')
    assert (shop / ".git/index.lock").exists()
    assert (shop / "api.py").read_text() == LANDING["api.py"]


def test_a_kill_at_each_write_from_the_journal_on(shop):
    outcomes = []
    for number in itertools.count(1):
        if not killed(shop, number, "journal.lock", shop.landing()):
            break
        shop.next_command()
        outcomes.append(has_landed(shop))
        shop.git("reset", "-q", "--hard", shop.old)
    assert outcomes.count(False) > 3
    assert outcomes.count(True) > 3


def test_kills_before_the_journal_leave_a_hub_that_serves_the_next(shop):
    for number in range(1, 70, 6):
        assert killed(shop, number, "landing.lock", shop.landing("--check", "true"))
        assert not has_landed(shop)
    assert shop.land("--check", "test -e new/tax.py")["checked"]
    assert has_landed(shop)


@pytest.mark.parametrize("calls", ["write", "/^unlink", "/^rename", "/^mkdir"])
def test_a_kill_at_each_of_gits_own_writes(shop, tmp_path, calls):
    strace = shutil.which("strace") or pytest.skip("strace is not installed")
    if subprocess.run([strace, "-o", os.devnull, "true"]).returncode:
        pytest.skip("strace may not trace here")
    for number in itertools.count(1):
        inject = f"{strace} -o /dev/null -e 'inject={calls}:signal=KILL:when={number}'"
        if not land_with_git_as(shop, tmp_path, f'{inject} $git "$@"'):
            break
        said = shop.next_command()
        assert ("it is undone" in said) != has_landed(shop), said
        shop.git("reset", "-q", "--hard", shop.old)
    assert number > 1
    assert has_landed(shop)


def test_a_git_that_outlives_the_landing_is_waited_for(shop, tmp_path):
    assert land_with_git_as(shop, tmp_path, 'kill -KILL $PPID; sleep 2; exec $git "$@"')
    shop.next_command()
    assert has_landed(shop)


def test_a_kill_at_each_write_of_the_mending(shop, tmp_path):
    for number in itertools.count(1):
        kill_in_the_checkout(shop, tmp_path)
        was_killed = killed(shop, number, "update-index", [CLTREE, "ls"])
        shop.next_command()
        assert not has_landed(shop)
        if not was_killed or number == 8:  # The rest only clears the journal.
            break
    assert number > 5


def test_what_was_written_since_stays(shop, tmp_path):
    kill_in_the_checkout(shop, tmp_path)
    mine = {"api.py": "changed\n", "notes.txt": "one\n", "old.txt": "again\n", "new/tax.py": "x\n"}
    shop.write(mine)
    assert "later edits stay in api.py" in shop.next_command()
    assert shop.files() == shop.before | {name: text.encode() for name, text in mine.items()}
    assert (shop.head, shop.git("diff", "--cached")) == (shop.old, "")


def test_what_was_staged_or_committed_since_stays(shop, tmp_path):
    kill_in_the_checkout(shop, tmp_path)
    (shop / ".git/index.lock").unlink()
    mine = shop.commit({"api.py": "committed\n"})
    shop.write({"notes.txt": "staged\n"})
    shop.git("add", "notes.txt")
    shop.write({"notes.txt": "edited\n"})
    shop.next_command()
    assert (shop.head, shop.git("show", ":notes.txt")) == (mine, "staged")
    assert shop.git("status", "-s", "-uno") == "MM notes.txt"


def test_the_lock_of_a_commit_that_waits_for_its_message_stays(shop, tmp_path):
    assert land_with_git_as(shop, tmp_path, "false")
    shop.write({"cart.py": "3\n"})
    editor = script(tmp_path / "editor", "echo waiting", 'cat > "$1"')
    command = ["git", "-c", f"core.editor={editor}", "commit", "-qa"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.path, **pipes) as commit:
        commit.stdout.readline()
        assert "not mended yet" in shop.next_command()
        commit.communicate(b"Mine\n")
    assert commit.returncode == 0
    assert "it is undone" in shop.next_command()
    assert shop.git("status", "-s", "-uno") == ""
