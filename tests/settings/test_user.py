import os
import re
import tomllib

import pytest

from cltree.core.errors import CltreeError
from cltree.settings.keymap import ACTIONS
from cltree.settings.user import Settings, load_settings, parse_setting
from tests.needs import CHECKOUT

SAMPLE = """\
path = "~/메모"
tree-width = 45
show_hidden = true
depth = 2
command = "claude --model opus"
args = ["--continue"]
scrollback = 0

[keys]
focus = "Tab"
quit = ["ctrl+q", "F10"]
help = []
"""


def comparable(settings):
    keys = {action.name: settings.keymap.keys(action.name) for action in ACTIONS}
    return settings._replace(keymap=keys)


def refusal(settings_file):
    with pytest.raises(CltreeError) as caught:
        load_settings()
    message = str(caught.value)
    assert message.startswith(f"{settings_file}: ")
    assert message.replace("\xa0", " ").isprintable()
    return message


def test_no_file_gives_the_defaults():
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-le", "\n"),
        ("utf-8", "\r"),
    ],
)
def test_every_setting_is_read_however_the_file_was_saved(settings_file, home, encoding, newline):
    settings_file.write_text(SAMPLE, encoding=encoding, newline=newline)
    settings = load_settings()
    assert list(settings[:7]) == [
        f"{home}/메모",
        45,
        True,
        2,
        "claude --model opus",
        ("--continue",),
        0,
    ]
    assert settings.keymap.keys_taken_from_pane() == {"tab", "ctrl+q", "f10"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"depth = 1\ntree_width = ", "line 2"),
        (b"tree_width = 51", "tree_width must be a whole number from 10 to 50, not 51"),
        (b'tree_width = "30"', 'not "30"'),
        (b"depth = true", "depth must be a whole number (0 for no limit), not true"),
        (b"show_hidden = 1", "show_hidden must be true or false"),
        (b'command = " "', "command must be a command"),
        (b'args = "-c"', "args must be a list of strings"),
        (b'args = ["\\u0000"]', "args must be a list of strings"),
        (b"tree_widht = 30", '"tree_widht"; did you mean tree_width?'),
        (b'"\\u001b\\n" = 1', r'unknown setting: "\x1b\n"; choose from path,'),
        (b"tree_width = 20\ntree-width = 40", "tree_width is set twice"),
        (b"version = 2\nnew_setting = 1", "version 2 needs a newer cltree"),
        (b'version = "1"', "version must be 1"),
        (b"hooks = 1", 'hooks must be true, false or "auto", not 1'),
        (b'guard = "strict"', "guard must be a table"),
        (b'[guard]\nmode = "on"', 'guard.mode must be "protect", "strict" or "off"'),
        (b'[guard]\nprotected = ".env"', "guard.protected must be a list of strings"),
        (b'[guard]\nprotected = ["./a"]', '"./a" would match nothing'),
        (b'[guard]\nprotected = [" a"]', '" a" starts or ends with a space'),
        (b'[guard]\nprotected = ["a\\u00a0"]', "starts or ends with a space"),
        ("depth = 1\ntree_width\xa0= 25".encode(), "line 2 has a no-break space (U+00A0)"),
        ("command = \u201csh\u201d".encode(), "line 1 has a left double quotation mark"),
        (b"[guard]\nprotect = []", "did you mean protected?"),
        (b"[guard]\nhooks = true", "guard.hooks is a setting; move it above [guard]"),
        (b'keys = "vim"', "keys must be a table"),
        (b'[keys]\nfocsu = "f3"', "did you mean focus?"),
        (b"[keys]\ndepth = 2", "keys.depth is a setting; move it above [keys]"),
        (b"[keys]\nshow_hidden = true", "keys.show_hidden is a setting"),
        (b"[keys]\nscrollback = 500", "keys.scrollback is a setting"),
        (b"[keys]\nquit = 1", "keys.quit must be a key or a list of keys"),
        (b'[keys]\nquit = "ctrl-q"', "keys.quit: 'ctrl-q' is not a key"),
        (b'[keys]\nquit = "f3"\nhelp = "F3"', "f3 is given to both help and quit"),
        (b"depth = 1\n# caf\xe9", "line 2 is not UTF-8"),
        (b"depth = 1\0", "save the file as UTF-8"),
        pytest.param(b"args = " + b"[" * 5000, "not valid TOML", id="deep"),
        pytest.param(b"#" * 1_000_001, "too large", id="huge"),
    ],
)
def test_a_broken_file_gets_one_line_with_the_cause(settings_file, content, cause):
    settings_file.write_bytes(content)
    assert cause in refusal(settings_file)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "Is a directory"),
        (os.mkfifo, "is a pipe"),
        (lambda path: path.symlink_to("gone"), "link to a file that does not exist"),
    ],
)
def test_what_is_not_a_file_is_refused(settings_file, make, cause):
    make(settings_file)
    assert cause in refusal(settings_file)


@pytest.mark.parametrize(("text", "hooks"), [("true", True), ("false", False), ('"auto"', None)])
def test_hooks_and_the_guard_are_read(settings_file, text, hooks):
    settings_file.write_text(f'hooks = {text}\n[guard]\nmode = "strict"\nprotected = [".env"]')
    assert load_settings() == Settings(hooks=hooks, guard=("strict", (".env",)))


def test_flags_follow_the_rules_of_the_file():
    assert parse_setting("tree_width", "10") == 10
    assert parse_setting("depth", "0") is None
    for text in ("9", "-30", "30.5", "wide", ""):
        with pytest.raises(ValueError, match="must be a whole number from 10 to 50"):
            parse_setting("tree_width", text)


def test_the_documented_sample_holds_every_setting_at_its_default(settings_file):
    manual = (CHECKOUT / "docs/settings.md").read_text(encoding="utf-8")
    sample = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    settings_file.write_text(sample, encoding="utf-8")
    assert comparable(load_settings()) == comparable(Settings())

    table = tomllib.loads(sample.replace("# command =", "command ="))
    assert set(table.pop("keys")) == {action.name for action in ACTIONS}
    assert set(table) - {"version"} == set(Settings._fields) - {"keymap", "flags"}
