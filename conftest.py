"""Keeps every test away from the user's settings, state, git configuration and Claude Code."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parent.parent / "shared"
PERSONAL_PREFIXES = ("ANTHROPIC_", "CLAUDE", "CLTREE_", "GIT_", "XDG_")
HOST_VARIABLES = ("COLUMNS", "LINES", "NO_COLOR", "TERM_PROGRAM", "TMUX", "ENV", "BASH_ENV")
# These tell cltree that the terminal keeps some keys for itself.
KEY_VARIABLES = ("VTE_VERSION", "VSCODE_GIT_IPC_HANDLE", "ZELLIJ", "BYOBU_BACKEND", "STY")
# With these, a test that copies text would overwrite the user's clipboard.
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY")

# A shell starts a background job with Ctrl+C ignored, and the programs under test would inherit it.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def path_without_claude(tmp_path_factory):
    """PATH, with each folder that holds a `claude` replaced by links to everything else in it."""
    folders = []
    for folder in map(Path, dict.fromkeys(filter(os.path.isabs, os.get_exec_path()))):
        if os.path.lexists(folder / "claude"):
            programs = [path for path in folder.iterdir() if not path.name.startswith("claude")]
            folder = tmp_path_factory.mktemp("path")
            for program in programs:
                (folder / program.name).symlink_to(program)
        folders.append(str(folder))
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, path_without_claude):
    """An empty home folder, outside `tmp_path`, with the environment pointed at it."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        is_the_hosts = name in HOST_VARIABLES + KEY_VARIABLES + DESKTOP_VARIABLES
        if name.startswith(PERSONAL_PREFIXES) or is_the_hosts:
            monkeypatch.delenv(name)
    environment = {
        "HOME": folder,
        "PATH": path_without_claude,
        "SHELL": "/bin/sh",
        "SSH_CONNECTION": "tests",  # Keeps pbcopy, which needs no variable, from running.
        "XDG_CACHE_HOME": folder / ".cache",
        "XDG_CONFIG_HOME": folder / ".config",
        "XDG_DATA_HOME": folder / ".local/share",
        "XDG_STATE_HOME": folder / ".local/state",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": tmp_path_factory.getbasetemp(),
        "GIT_AUTHOR_NAME": "cltree tests",
        "GIT_AUTHOR_EMAIL": "tests@cltree.invalid",
        "GIT_COMMITTER_NAME": "cltree tests",
        "GIT_COMMITTER_EMAIL": "tests@cltree.invalid",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    (folder / ".gitconfig").write_text("[init]\n\tdefaultBranch = main\n")
    return folder


@pytest.fixture
def settings_file(home):
    """Where cltree looks for the user's settings. The folder exists; the file does not."""
    path = home / ".config/cltree/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test data, beside the checkout."""
    if not (SHARED / "screens").is_dir():
        pytest.skip("the outside test data in ../shared is absent")
    return SHARED
