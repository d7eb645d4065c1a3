"""The README and docs/ describe the commands, flags, keys and files that exist."""

import contextlib
import os
import re
import shlex
import tomllib

import pytest

from cltree.settings.file import settings_path
from cltree.settings.keymap import ACTIONS, LABELS, Keymap, normalise_key
from cltree.settings.user import load_settings
from tests.compatibility.surface import FLAG, commands
from tests.e2e.app import CLTREE, CTRL_Q, IN_PANE, App
from tests.needs import CHECKOUT

README = CHECKOUT / "README.md"
PAGES = [README, *sorted(CHECKOUT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CLAUDES_FLAGS = {"--bare", "--safe-mode", "--continue", "--plugin-dir", "--version", "--add-dir"}
EDITORS_FLAGS = {"--goto", "--line"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(text):
    return re.findall(r"`([^`\n]+)`", text)


def shell_lines(page):
    blocks = [body for kind, body in FENCE.findall(page.read_text()) if kind in ("sh", "console")]
    lines = (line.removeprefix("$ ") for body in blocks for line in body.splitlines())
    return [line.partition(" #")[0].strip() for line in lines]


def faults_in(code):
    """The words of a command line, or of a flag alone, that cltree does not have."""
    words = re.split(r" -- | [|>] ", code)[0].split()
    if code.startswith("--"):
        known = CLAUDES_FLAGS.union(EDITORS_FLAGS, *commands().values())
        return set(FLAG.findall(code)) - known
    if words[:1] != ["cltree"]:
        return set()
    name = "cltree"
    for word in words[1:]:
        if f"{name} {word}" not in commands():
            has_children = any(other.startswith(f"{name} ") for other in commands())
            if has_children and re.fullmatch("[a-z][a-z-]*", word):
                return {word}
            break
        name += f" {word}"
    if name == "cltree hub commit":  # The rest is git's.
        return set()
    return set(FLAG.findall(" ".join(words))) - commands()[name] - {"--help"}


@pytest.mark.parametrize("code", ["cltree ls --force", "cltree hub push", "--nonsense N"])
def test_a_made_up_word_is_noticed(code):
    assert faults_in(code)


@each_page
def test_documented_commands_and_flags_exist(page):
    codes = spans(prose(page)) + shell_lines(page)
    assert not {code: faults for code in codes if (faults := faults_in(code))}


def test_documented_make_targets_exist():
    targets = re.findall(r"^([\w-]+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    codes = [code for page in PAGES for code in spans(prose(page)) + shell_lines(page)]
    named = {code.split()[1] for code in codes if code.startswith("make ")}
    assert {"run", "test"} <= named <= set(targets)


@pytest.mark.parametrize(
    ("page", "context"),
    [
        ("README.md", "anywhere"),
        ("docs/tree.md", "tree"),
        ("docs/turns.md", "turns"),
        ("docs/review.md", "review"),
        ("docs/viewer.md", "viewer"),
    ],
)
def test_the_keys_in_a_table_are_bound_there(page, context):
    table = re.search(r"^\| Key \| Does \|\n((?:\|.*\n)+)", prose(CHECKOUT / page), re.MULTILINE)
    keys = [key for row in table[1].splitlines() for key in spans(row.split("|")[1])]
    names = {label: name for name, label in LABELS.items()}
    keys = [normalise_key(names.get(key, key)) for key in keys if key != "Shift"]
    assert keys
    assert not [key for key in keys if not Keymap().action(context, key)]


def test_function_and_control_keys_in_the_text_are_bound():
    codes = {code for page in PAGES for code in spans(prose(page))}
    keys = {normalise_key(code) for code in codes if re.fullmatch(r"F\d+|Ctrl\+.", code)}
    assert {"f1", "ctrl+q"} <= keys - {"ctrl+z"} <= Keymap().bound_keys()  # That is the program's.


def test_the_documented_settings_are_the_defaults():
    text = FENCE.search((CHECKOUT / "docs/settings.md").read_text())[2]
    defaults = load_settings()
    os.makedirs(os.path.dirname(settings_path()), exist_ok=True)
    with open(settings_path(), "w") as file:
        file.write(text)
    documented = load_settings()
    assert documented._replace(keymap=None) == defaults._replace(keymap=None)
    keys = {name: documented.keymap.keys(name) for name in tomllib.loads(text)["keys"]}
    assert keys == {action.name: action.keys for action in ACTIONS}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize(
    "line", [line for line in shell_lines(README) if line.split()[:1] == ["cltree"]]
)
def test_the_readmes_commands_run(user, stand_in, line):
    env = {"PATH": os.pathsep.join([str(stand_in.parent), str(CLTREE.parent), os.environ["PATH"]])}
    words = shlex.split(line)
    is_command = len(words) > 1 and " ".join(words[:2]) in commands()
    is_app = not is_command and not {"--help", "--version"} & set(words)
    script = line + '; echo "ended with $?"; exec cat'
    with contextlib.closing(App(["sh", "-c", script], cwd=user.root, env=env)) as app:
        if is_app:
            app.wait_for_row("a.txt")
            app.wait_for_status(IN_PANE)
            if "--command" not in words:
                app.wait_for_pane("stand-in ready")
            for argument in words[words.index("--") + 1 :] if "--" in words else []:
                app.wait_for_pane(f"got {argument}")
            app.send(CTRL_Q)
        app.wait_for("ended with 0")
