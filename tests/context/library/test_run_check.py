import subprocess

import pytest

from cltree.context.library.sources import filled
from cltree.core.errors import CltreeError

START = 'root=$PWD\ncheck() { echo "bad $1"; false; }\n'


@pytest.mark.parametrize(
    "line", ["{{ run_check }}", "  {{run_check}}\t", "\xa0{{ run_check }}", "{{ run_check }} # go"]
)
def test_the_placeholder_may_have_stray_spaces(tmp_path, line):
    (hook := tmp_path / "hook.sh").write_text(f"# Ends with {{{{ run_check }}}}\n{START}{line}\n")
    (edited := tmp_path / "a.sql").touch()
    event = f'{{"tool_input": {{"file_path": "{edited}"}}}}'
    done = subprocess.run(
        ["sh", "-c", filled(hook, {})], input=event, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert f"bad {edited}" in done.stderr


@pytest.mark.parametrize("line", ["{{ run-check }}", "true; {{ run_check }}", "{{ run_check }};"])
def test_a_placeholder_that_would_stay_in_the_script_is_refused(tmp_path, line):
    (hook := tmp_path / "hook.sh").write_text(f"{START}{line}\n")
    with pytest.raises(CltreeError, match=r"line 3: write \{\{ run_check \}\} on a line"):
        filled(hook, {})


def test_a_value_that_looks_like_the_placeholder_stays_text(tmp_path):
    (hook := tmp_path / "hook.sh").write_text("printf %s {{ note }}\n")
    note = "one\n{{ run_check }}\ntwo"
    assert subprocess.check_output(["sh", "-c", filled(hook, {"note": note})], text=True) == note


def test_the_checks_own_variables_are_left_alone(tmp_path):
    names = ["folder", "file", "text", "path", "output", "event", "report"]
    start = "".join(f"{name}={name}\n" for name in names)
    check = f"root=$PWD\ncheck() {{ echo {' '.join('$' + name for name in names)}; false; }}\n"
    (hook := tmp_path / "hook.sh").write_text(f"set -eu\n{start}{check}{{{{ run_check }}}}\n")
    event = f'{{"file_path": "{hook}"}}'
    done = subprocess.run(
        ["sh", "-c", filled(hook, {})], input=event, cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.splitlines()[1].split()) == (2, names)
