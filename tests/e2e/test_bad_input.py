"""Bad input gets one line that names the cause, and a status other than 0."""

import subprocess

import pytest

from tests.e2e.app import CLTREE


def assert_refused(app, status, cause):
    assert app.wait_for_exit() == status
    (line,) = app.text().strip().splitlines()
    assert cause in line
    assert app.unrestored() == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--path", "nowhere"], 1, "nowhere"),
        (["--path", "1.txt"], 1, "1.txt"),
        (["--path", "a\n\x1b[2Jb"], 1, r"a\n\x1b[2Jb"),
        (["--tree-width", "9"], 2, "10 to 50"),
        (["--tree-width", "51"], 2, "10 to 50"),
        (["--tree-width", "wide"], 2, "wide"),
        (["--depth", "-1"], 2, "depth"),
        (["--colour"], 2, "--colour"),
        (["--command", "no-such-program"], 1, "no-such-program: command not found"),
        (["--command", "./1.txt"], 1, "not executable"),
        (["--command", "sh -c 'oops"], 2, "quotation"),
        (["--command", ""], 2, "empty"),
    ],
    ids=lambda value: ascii(" ".join(value)) if isinstance(value, list) else "",
)
def test_a_bad_flag(start, arguments, status, cause):
    assert_refused(start(*arguments, columns=400), status, cause)


@pytest.mark.parametrize("mode", [0o000, 0o300, 0o600], ids=oct)
def test_an_unreadable_path(start, project, mode):
    (project / "locked").mkdir(mode)
    try:
        assert_refused(start("--path", "locked", columns=400), 1, "locked")
    finally:
        (project / "locked").rmdir()


@pytest.mark.parametrize("content", [b"#!/no/such/interpreter\n", b"\x7fELF broken"])
def test_a_program_that_the_system_cannot_run(start, project, content):
    (project / "tool").write_bytes(content)
    (project / "tool").chmod(0o755)
    assert_refused(start("--command", "./tool", columns=400), 1, "tool")


def test_a_broken_settings_file(start, settings_file):
    settings_file.write_text("depth = 2\ntree_width = \n")
    assert_refused(start(columns=400), 1, f"{settings_file}: not valid TOML")


def test_no_terminal_at_all(project):
    result = subprocess.run(
        [CLTREE], cwd=project, input="", capture_output=True, text=True, start_new_session=True
    )
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "terminal" in line


@pytest.mark.parametrize("redirection", ["</dev/null", ">/dev/null"])
def test_a_terminal_on_one_side_only(start, redirection):
    app = start("-c", f'exec "$0" {redirection}', CLTREE, program="sh", columns=400)
    assert_refused(app, 1, "terminal")
