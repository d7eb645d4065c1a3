import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile

import psutil
import pytest

from cltree.cli import main
from cltree.core.state import log, log_path
from cltree.doctor.hooks import check_hooks
from cltree.doctor.programs import TESTED_CLAUDE, check_claude, check_git
from cltree.doctor.storage import check_watches
from cltree.doctor.tmux import check_tmux
from cltree.settings.user import Settings
from tests.e2e.app import CLTREE
from tests.e2e.host import Host


@pytest.fixture(autouse=True)
def stand_in(tmp_path_factory, monkeypatch, home):
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def stand_in(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    stand_in("claude", f"echo '{TESTED_CLAUDE} (Claude Code)'")
    return stand_in


@pytest.fixture
def doctor(tmp_path, capfd):
    def doctor():
        status = main(["doctor", "-p", str(tmp_path), "--json"])
        return status, {row["check"]: row for row in json.loads(capfd.readouterr().out)["findings"]}

    return doctor


def test_a_sound_machine_passes_without_a_terminal(doctor, tmp_path):
    status, found = doctor()
    assert status == 0
    assert {found[name]["status"] for name in ("claude", "git", "hooks", "state")} == {"ok"}
    assert found["shift-enter"]["status"] == "skipped"
    assert not list(tmp_path.iterdir())


def test_every_fault_is_reported_with_a_fix(doctor, stand_in, settings_file, monkeypatch):
    stand_in("claude", "").unlink()
    settings_file.write_text("tree_widht = 3")
    monkeypatch.setenv("CLTREE_STATE_DIR", str(settings_file / "state"))
    status, found = doctor()
    faults = {name for name, row in found.items() if row["status"] == "fault" and row["fix"]}
    assert (status, faults) == (1, {"claude", "settings", "hooks", "state"})
    assert "did you mean tree_width" in found["settings"]["detail"]


def test_the_log_is_named_once_there_is_one(doctor):
    assert log_path() not in doctor()[1]["state"]["detail"]
    log("a fault")
    assert log_path() in doctor()[1]["state"]["detail"]


def test_a_broken_project_file_is_shown_as_text(tmp_path, capfd):
    (tmp_path / ".cltree").mkdir()
    (tmp_path / ".cltree/config.toml").write_text('"\\u001b[2J" = 1')
    assert main(["doctor", "-p", str(tmp_path)]) == 1
    output = capfd.readouterr().out
    assert "unknown project setting" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("script", "status"),
    [("echo 2.1.9", "warning"), ("echo 10.0.0", "ok"), ("echo", "warning"), ("exit 3", "fault")],
)
def test_claude_versions(stand_in, tmp_path, script, status):
    stand_in("claude", script)
    assert check_claude(tmp_path, None).status == status


@pytest.mark.parametrize(("version", "status"), [("2.37.9", "fault"), ("2.38.0", "ok")])
def test_the_oldest_git(stand_in, tmp_path, version, status):
    stand_in("git", f"echo git version {version}")
    assert check_git(tmp_path).status == status


def test_silenced_hooks(tmp_path):
    assert "--bare" in check_hooks(tmp_path, Settings(args=("--bare",))).detail
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text('\ufeff{"disableAllHooks": true}')
    assert "disableAllHooks" in check_hooks(tmp_path, Settings()).detail
    (tmp_path / ".claude/settings.local.json").write_text('{"disableAllHooks": false}')
    assert check_hooks(tmp_path, Settings()).status == "ok"


def test_the_trial_hook_leaves_nothing_running(stand_in, tmp_path, monkeypatch):
    stand_in("git", f'sleep 0.1; exec {shutil.which("git")} "$@"')
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert check_hooks(tmp_path, Settings()).status == "ok"
    environments = [each.info["environ"] or {} for each in psutil.process_iter(["environ"])]
    assert not any(str(tmp_path) in each.get("CLAUDE_PROJECT_DIR", "") for each in environments)
    assert not list(tmp_path.iterdir())


def test_the_saved_path_is_the_project_that_is_checked(tmp_path, settings_file, capfd):
    settings_file.write_text(f'path = "{tmp_path}/shop"')
    assert main(["doctor"]) == 1
    assert "path: cannot open" in capfd.readouterr().out
    (tmp_path / "shop").mkdir()
    assert main(["doctor", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["root"] == str(tmp_path / "shop")


@pytest.mark.parametrize("text", ["[hub]\nalowed_extensions = []", '[guard]\nprotected = ["./a"]'])
def test_the_values_of_a_project_file_are_checked(doctor, tmp_path, text):
    (tmp_path / ".cltree").mkdir()
    (tmp_path / ".cltree/config.toml").write_text(text)
    assert doctor()[1]["settings"]["status"] == "fault"


def test_a_hook_that_cannot_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert check_hooks(tmp_path, Settings()).status == "fault"


@pytest.mark.parametrize(("limit", "status"), [(5, "warning"), (6, "ok")])
def test_watch_limit(tmp_path, home, limit, status):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/file").touch()
    (home / "limit").write_text(f"{limit}\n")
    assert check_watches(tmp_path, home / "limit").status == status


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_the_fixes_for_tmux_end_its_warnings(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        tmux = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull]
        subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
        try:
            monkeypatch.setenv("TMUX", f"{folder}/socket,0,0")
            fixes = [finding.fix.partition(": ")[2] for finding in check_tmux() if finding.fix]
            assert fixes == ["set -s extended-keys on", "set -s set-clipboard on"]
            for fix in fixes:
                subprocess.run([*tmux, *fix.split()], check=True)
            assert not any(finding.fix for finding in check_tmux())
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)


@pytest.mark.parametrize(("answer", "status"), [("\x1b[?0u", "ok"), ("", "warning")])
def test_the_terminal_is_asked_about_shift_enter(tmp_path, answer, status):
    host = Host([CLTREE, "doctor"], cwd=tmp_path, answers={"\x1b[?u": answer})
    with contextlib.closing(host):
        assert host.wait_for_exit() == 0
        assert f"{status:<8} shift-enter" in host.text()
        assert host.unrestored() == []


def test_a_long_finding_is_folded_between_words(tmp_path):
    host = Host([CLTREE, "doctor"], cwd=tmp_path, columns=60, env={"COLUMNS": ""})
    with contextlib.closing(host):
        assert host.wait_for_exit() == 0
        text = host.text()
    finding = text[text.index("clipboard") : text.index("fix: allow")]
    assert [line.rstrip() for line in finding.splitlines()[:2]] == [
        "clipboard    needs OSC 52, which the terminal does",
        " " * 22 + "not confirm",
    ]


def test_keys_show_their_bytes_and_the_terminal_is_restored(tmp_path):
    host = Host([CLTREE, "doctor", "--keys"], cwd=tmp_path, answers={"\x1b[?u": "\x1b[?0u"})
    with contextlib.closing(host):
        host.wait_for("Press keys")
        assert "kitty keyboard flags" in host.unrestored()
        host.send("\x1b[13;2u\x1bOQ\x03\x03")
        assert host.wait_for_exit() == 0
        assert r"Shift+Enter      \x1b[13;2u" in host.text()
        assert "F2               nothing: cltree keeps it for focus" in host.text()
        assert host.unrestored() == []


def test_keys_need_a_terminal(capfd):
    assert main(["doctor", "--keys"]) == 1
    assert "needs a terminal" in capfd.readouterr().err


@pytest.mark.parametrize("setting", ["disableSideloadFlags", "allowManagedHooksOnly"])
def test_a_managed_setting_against_hooks_is_named(tmp_path, monkeypatch, setting):
    monkeypatch.setattr("cltree.claude.managed_settings.FOLDER", str(tmp_path))
    (tmp_path / "managed-settings.json").write_text(f'\ufeff{{"{setting}": true}}')
    check = check_hooks(tmp_path, Settings())
    assert check.status == "fault" and f"{setting}; no read marks, guard or turns" in check.detail
    (tmp_path / "managed-settings.d").mkdir()
    (tmp_path / "managed-settings.d/10-team.json").write_text(f'{{"{setting}": false}}')
    assert check_hooks(tmp_path, Settings()).status == "ok"


@pytest.mark.parametrize(
    ("variable", "value", "taken", "way"),
    [
        ("VTE_VERSION", "7006", "xfce4-terminal takes F1", "F2 then ? for help, ^Q to quit"),
        ("TERM_PROGRAM", "vscode", "VS Code takes F1 and ^Q", "? for help, F2 then Q to quit"),
        ("BYOBU_BACKEND", "tmux", "Byobu takes F1 and F2", "^\\ for the tree, ^\\ then ? for help"),
    ],
)
def test_a_key_that_the_host_takes_is_named_with_a_way_round(
    doctor, monkeypatch, settings_file, variable, value, taken, way
):
    assert doctor()[1]["keys"]["status"] == "ok"
    monkeypatch.setenv(variable, value)
    found = doctor()[1]["keys"]
    assert found["status"] == "warning" and taken in found["detail"] and way in found["fix"]
    settings_file.write_text('[keys]\nhelp = "f5"\nfocus = "f6"\nquit = "f7"')
    assert doctor()[1]["keys"]["status"] == "ok"
