"""The commands as processes: killed, side by side, at a terminal, and in a bare locale."""

import os
import signal
import subprocess
import sys

import pytest
from ptyprocess import PtyProcess

from cltree.context.library.catalogue import Library
from tests.context.running import contents, context, install, put
from tests.context.team import assert_no_drift, git
from tests.needs import need_program

CONTEXT = [sys.executable, "-m", "cltree", "context"]
KILLED_AT_A_RENAME = """
import os, signal, sys
from cltree.cli import main

def die(event, arguments):
    if event == "os.rename" and os.fspath(arguments[1]).endswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
main(["context", "init", "--yes", "--allow-exec-adapters"])
"""
# The pause is where a promotion has read the definition, and has not yet written it.
SLOW_PROMOTION = """
import sys, time
from cltree.cli import main

sys.addaudithook(lambda event, _: event == "os.rename" and time.sleep(0.3))
print(flush=True)
sys.stdin.read()
sys.exit(main(["context", "promote", sys.argv[1], "--fragment", "ours"]))
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


@pytest.mark.parametrize("at", ["SKILL.md", "AGENTS.md", "manifest.json", "session-context.md"])
def test_init_clears_up_after_a_kill(root, at):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, at], cwd=root)
    assert killed.returncode == -signal.SIGKILL and list(root.rglob(".cltree-*.new"))
    install(root)
    assert not list(root.rglob(".cltree-*.new"))
    assert_no_drift(root)


def test_two_promotions_at_once_are_both_kept(root):
    names = ("one", "two")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    commands = [[sys.executable, "-c", SLOW_PROMOTION, put(root, f"{it}.md", it)] for it in names]
    with (
        subprocess.Popen(commands[0], cwd=root, **pipes) as first,
        subprocess.Popen(commands[1], cwd=root, **pipes) as second,
    ):
        assert first.stdout.readline() and second.stdout.readline()
        first.stdin.close()
        second.stdin.close()
        assert (first.wait(), second.wait()) == (0, 0)
    assert {each.region for each in Library(root).latest("ours").capabilities} == set(names)


def test_a_promoted_skill_arrives_byte_for_byte(root, tmp_path):
    files = {
        "SKILL.md": b"---\r\nname:  report # ours\r\ndescription: 'Go'\r\n---\r\n{{ scope }}",
        "rates.csv": b"\xef\xbb\xbfa,b\r\n1,2\r\n",
        "page.md": b"Write {{ scope }} here.  \n\n\n",
        "run.sh": b'#!/bin/sh\necho "in {{ scope }}"\n{{ run_check }}\n',
        "latin.txt": b"caf\xe9 {{ scope }}",
    }
    skill = root / ".claude/skills/report"
    skill.mkdir(parents=True)
    for name, data in files.items():
        (skill / name).write_bytes(data)
    context(root, "promote", skill)
    context(root, "promote", put(root, "note.md", "Keep {{ scope }}.\n"), "--fragment", "report")
    install(tmp_path / "next", "--tools", "all", "--fragments", "report")
    for folder in (".claude", ".agents"):
        assert contents(tmp_path / "next" / folder / "skills/report") == files
    assert "Keep {{ scope }}." in (tmp_path / "next/AGENTS.md").read_text()
    assert_no_drift(tmp_path / "next")


@pytest.mark.parametrize("text", ['{\n"model": "a",\n}', '{\n"allow": ["a",\n\n]}'])
def test_a_trailing_comma_in_the_settings_is_named(root, text):
    put(root, ".claude/settings.json", text)
    before = contents(root)
    said = context(root, "init", "--yes", "--allow-exec-adapters", status=1)
    assert ".claude/settings.json:2: JSON allows no trailing comma" in said
    assert contents(root) == before


def test_names_that_are_not_ascii_work_in_the_c_locale(tmp_path):
    root = tmp_path / "Zoë"
    put(root, "café/note.md", "Naïve.\n")
    bare = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def run(*arguments):
        return subprocess.check_output([*CONTEXT, *arguments], cwd=root, env=bare).decode()

    run("init", "--yes", "--allow-exec-adapters")
    assert "name: Zoë" in (root / "agentfile.yaml").read_text()
    put(root, "agentfile.yaml", "version: 1\nproject: {name: Zoë, scopes: [{path: café}]}\n")
    assert "café/AGENTS.md" in run("update", "--apply", "--yes")
    assert "Zoë" in run("status")
    assert_no_drift(root)


def test_the_commit_of_init_can_ask_for_a_passphrase(root, tmp_path):
    key = str(tmp_path / "key")
    keygen = need_program("ssh-keygen")
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "open sesame", "-f", key], check=True)
    git(root, "init", "-q")
    settings = {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"}
    for name, value in (settings | {"user.name": "Test", "user.email": "t@example.com"}).items():
        git(root, "config", name, value)
    command = [*CONTEXT, "init", "--tools=claude-code", "--fragments=base", "--allow-exec-adapters"]
    quiet = {name: value for name, value in os.environ.items() if not name.startswith("SSH_")}
    child = PtyProcess.spawn(command, cwd=root, env=quiet | {"PROMPT_TOOLKIT_NO_CPR": "1"})
    dialogue = {b"Apply this": b"y\r", b"Commit the": b"y\r", b"passphrase": b"open sesame\n"}
    try:
        shown = b""
        for question, answer in (dialogue | {b"Committed.": b""}).items():
            while question not in shown:
                shown += child.read()
            child.write(answer)
    finally:
        child.close(force=True)
    assert "BEGIN SSH SIGNATURE" in git(root, "cat-file", "commit", "HEAD")
    assert git(root, "status", "--porcelain") == ""
