"""What scripts and settings files rely on. `floor.toml` may gain entries, and never lose one."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from cltree.settings.file import settings_path
from cltree.settings.keymap import Keymap
from cltree.settings.user import load_settings
from tests.compatibility.surface import cltree, commands, key_paths, report
from tests.compatibility.tour import reports
from tests.e2e.app import CLTREE

FLOOR = tomllib.loads((Path(__file__).parent / "floor.toml").read_text())


def lost(floor, present):
    return [
        (name, word)
        for name, words in floor.items()
        for word in words.split()
        if word not in present[name]
    ]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_no_command_or_flag_is_gone():
    assert set(FLOOR["flags"]) <= set(commands())
    assert not lost(FLOOR["flags"], commands())


def test_no_json_key_is_gone(user):
    printed = dict(reports(user))
    assert {each["version"] for each in printed.values()} == {1}
    assert not lost(FLOOR["json"], {name: key_paths(each) for name, each in printed.items()})


def test_every_action_keeps_its_default_keys():
    keymap = Keymap()
    assert not lost(FLOOR["keys"], {action: keymap.keys(action) for action in FLOOR["keys"]})


def test_every_action_can_be_bound():
    for action in FLOOR["keys"]:
        write(settings_path(), f'[keys]\n{action} = "alt+f9"\n')
        assert load_settings().keymap.keys(action) == ("alt+f9",)


def test_every_setting_is_read():
    write(
        settings_path(),
        """
        version = 1
        path = "shop"
        tree_width = 40
        show_hidden = true
        icons = false
        depth = 2
        command = "bash"
        args = ["-l"]
        hub = true
        scrollback = 5
        hooks = false
        guard = { mode = "strict", protected = [".env"] }
        """,
    )
    settings = load_settings()
    assert (settings.path, settings.command, settings.args) == ("shop", "bash", ("-l",))
    assert (settings.tree_width, settings.depth, settings.scrollback) == (40, 2, 5)
    assert (settings.show_hidden, settings.hub) == (True, True)
    assert (settings.icons, settings.hooks) == (False, False)
    assert (settings.guard.mode, settings.guard.protected) == ("strict", (".env",))


@pytest.mark.parametrize(
    "rule", ['allowed_extensions = [".py"]', 'excluded_folders = ["build"]', "largest_change = 1"]
)
def test_a_projects_hub_policy_is_read(user, rule):
    user.commit({"build/out.txt": "built\n"})
    user.write({".cltree/config.toml": f"version = 1\n[hub]\n{rule}\n"})
    assert "build/out.txt" in report("hub", "sync", status=1)["error"]


def test_a_projects_protected_paths_are_read(user):
    user.write({".cltree/config.toml": 'version = 1\n[guard]\nprotected = ["*.lock"]\n'})
    assert "protected" in report("write", "a.lock", stdin="text", status=1)["message"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--version", 0),
        ("turns list", 0),
        ("completion bash", 0),
        ("completion nonsense", 2),
        ("ls --path missing", 1),
        ("read missing", 1),
        ("edit a.txt --old a --new unread", 1),
        ("turns restore 9", 1),
        ("hub status", 1),
        ("context doctor", 1),
        ("--tree-width 99", 2),
        ("turns restore", 2),
        ("hub nonsense", 2),
    ],
)
def test_exit_status(user, line, status):
    assert cltree(*line.split()).status == status


def test_an_unknown_flag_is_wrong_usage(user):
    # These pass what they do not know to git, or must never fail.
    names = set(FLOOR["flags"]) - {"cltree hub commit", "cltree hook"}
    statuses = {name: cltree(*name.split()[1:], "--nonsense").status for name in names}
    assert statuses == dict.fromkeys(names, 2)


def test_a_hook_exits_with_0_on_bad_input():
    assert subprocess.run([CLTREE, "hook"], input=b"{", capture_output=True).returncode == 0


def test_doctor_exits_with_1_on_a_fault(user):
    doctor = [CLTREE, "doctor"]
    assert subprocess.run(doctor, input=b"", start_new_session=True).returncode == 0
    write(settings_path(), "nonsense = 1")
    assert subprocess.run(doctor, input=b"", start_new_session=True).returncode == 1


def test_drift_exits_with_1(user):
    report("context", "init", "--yes")
    assert cltree("context", "update", "--check").status == 0
    (user.root / "AGENTS.md").unlink()
    assert cltree("context", "update", "--check").status == 1


def test_hub_run_passes_on_its_programs_status(user):
    report("hub", "sync")
    assert subprocess.run([CLTREE, "hub", "run", "--", "sh", "-c", "exit 7"]).returncode == 7
