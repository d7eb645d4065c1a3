"""macOS's /bin/sh is bash 3.2, which finds the end of $( ) by counting parentheses."""

import re
import subprocess

import pytest

from cltree.context.library.catalogue import Library
from tests.context.running import context

TOKEN = re.compile(r"\\.|\$\(|.", re.DOTALL)


def substitutions(script):
    """The text of each $( ) as bash 3.2 sees it: it knows quotes and comments, but not `case`."""
    opened, end = [("", 0)], 0
    while token := TOKEN.match(script, end):
        text, end, inside = token[0], token.end(), opened[-1][0]
        if text == inside == '"':
            opened.pop()
        elif text in ("$(", '"') or (text == "(" and inside in ("$(", "(")):
            opened.append((text, end))
        elif inside == '"':
            continue
        elif text == "'":
            end = script.index("'", end) + 1
        elif text == "#" and (end == 1 or script[end - 2].isspace()):
            end = script.index("\n", end)
        elif text == ")" and inside and (start := opened.pop())[0] == "$(":
            yield script[start[1] : end - 1]


def cut_short(script):
    def parses(text):
        return not subprocess.run(["sh", "-n"], input=text.encode(), capture_output=True).returncode

    return [text for text in substitutions(script) if not parses(text)]


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ('a="$(case $1 in x) b ;; esac)"', ["case $1 in x"]),
        ('a=$(case $1 in (x) b ")" ;; esac); case $1 in x) ;; esac', []),
    ],
)
def test_the_model_of_the_old_shell(script, found):
    assert cut_short(script) == found


def test_no_installed_script_is_cut_short(tmp_path):
    fragments = ",".join(Library(tmp_path).ids())
    context(tmp_path, "init", "--yes", "--allow-exec-adapters", "--fragments", fragments)
    scripts = {path.read_text() for path in tmp_path.rglob("*.sh")}
    assert len(scripts) >= 9
    assert [text for script in scripts for text in cut_short(script)] == []
