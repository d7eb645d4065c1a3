"""Which commands are checks, how they ended, and when that is out of date."""

import pytest

from cltree.claude.shell.checks import checks_of
from cltree.turns.check_runs import Watched, standing_runs
from cltree.turns.checks import OUTPUT_CHARACTERS, verdicts_of
from cltree.workspace.checkout import Checkout
from tests.turns.talk import Talk

FAILURE = "FAILED t.py::test_a\n1 failed, 2 passed in 0.1s"


@pytest.mark.parametrize(
    ("line", "status", "output", "expected"),
    [
        ("pytest -q", 0, "", "pytest passed"),
        ("pytest -q", 1, "", "pytest failed"),
        ("cd sub && CI=1 timeout 60 uv run pytest 2>&1", 1, "", "pytest failed"),
        ("cd missing && pytest", 1, "", "pytest unknown"),
        ("cd sub || exit 1; .venv/bin/python -m pytest", 0, "", "pytest passed"),
        ("source .venv/bin/activate && pytest >log && echo ok", 1, "", "pytest failed"),
        ("bash -c 'npx tsc --noEmit'", 2, "", "tsc failed"),
        ("npm run test:unit", 0, "", "npm test:unit passed"),
        ("pnpm vitest run", 0, "", "vitest passed"),
        ("make -C sub -j 4 lint", 2, "", "make lint failed"),
        ("make lint test", 2, "", "make lint test failed"),
        ("./gradlew clean build", 0, "", "gradle build passed"),
        ("cargo +nightly clippy", 0, "", "cargo clippy passed"),
        ("go test ./...", 1, "", "go test failed"),
        ("ruff format --check .", 1, "", "ruff format failed"),
        ("bash ci.sh --fast", 0, "", "ci.sh passed"),
        ("pytest | tail -5", 0, "3 passed in 0.1s", "pytest unknown"),
        ("pytest | tail -5", 0, FAILURE, "pytest failed"),
        ("set -o pipefail; pytest | tail", 0, "", "pytest passed"),
        ("(set -o pipefail); pytest | tail", 0, "", "pytest unknown"),
        ("pytest; echo done", 0, "", "pytest unknown"),
        ("pytest || true", 0, "", "pytest unknown"),
        ("ls x || pytest", 0, "", "pytest unknown"),
        ("! pytest", 0, "", "pytest unknown"),
        ("pytest &", 0, "", "pytest unknown"),
        ("echo $(pytest)", 0, "", "pytest unknown"),
        ("if pytest; then echo ok; fi", 0, "", "pytest unknown"),
        ("test -f x && exit 0; pytest", 0, "", "pytest unknown"),
        ("pytest $OPTIONS", 0, "", "pytest unknown"),
        ("pytest && grep x log", 0, "", "pytest unknown"),
        ("ruff check --exit-zero", 0, "", "ruff unknown"),
        ("pytest", None, "", "pytest unknown"),
        ("timeout 5 pytest", 124, "", "pytest unknown"),
        ("make test", 0, FAILURE, "make test unknown"),
        ("ruff check && pytest", 0, "", "ruff passed, pytest passed"),
        ("ruff check && pytest", 1, "", "ruff unknown, pytest unknown"),
        ("ruff check && pytest", 1, FAILURE, "ruff unknown, pytest failed"),
        ("mypy; pytest", 1, "", "mypy unknown, pytest failed"),
        ("pytest --collect-only; mypy --version; make -n test; jest --watch", 0, "", ""),
        ("echo pytest; npm ci; npm install jest; make clean; ruff format .", 0, "", ""),
    ],
)
def test_verdicts(tmp_path, line, status, output, expected):
    (tmp_path / "sub").mkdir()
    checks = checks_of(line, str(tmp_path), ["./ci.sh"])
    verdicts = zip(checks, verdicts_of(checks, status, output), strict=True)
    assert ", ".join(f"{check.name} {verdict}" for check, verdict in verdicts) == expected


def runs_of(project, since=0):
    return standing_runs(Checkout(project.root), ["one"], Watched(since))[0]


def standing(project, since=0):
    return [(run.verdict, run.is_out_of_date) for run in runs_of(project, since)]


def test_a_pass_of_a_part_does_not_hide_a_failure_of_the_whole(repository):
    with (talk := Talk(repository)).turn():
        talk.bash("pytest", runs="false")
        talk.bash("pytest tests/a.py", runs="true")
        talk.bash("pytest | tail", runs="true")
        assert standing(repository) == [("failed", False)]
        talk.bash("pytest -q -n auto --tb short", runs="true")
        assert standing(repository) == [("passed", False)]


def test_only_a_later_change_to_a_real_file_ages_a_pass(repository):
    with (talk := Talk(repository)).turn():
        talk.edit("a.txt", "old", "new")
        talk.bash("ruff check", runs="true")
    with talk.turn():
        talk.bash("mkdir __pycache__; touch __pycache__/a.pyc")
    assert standing(repository) == [("passed", False)]
    assert standing(repository, since=1 << 62) == [("passed", True)]
    repository.write({"b.txt": "saved between turns\n"})
    with talk.turn():
        assert standing(repository) == [("passed", True)]
        talk.bash("rm a.txt && ruff check", runs="rm a.txt")
        assert standing(repository) == [("passed", False)]
        talk.bash("ruff check && rm b.txt", runs="rm b.txt")
        assert standing(repository) == [("passed", True)]


def test_an_undo_ages_a_pass(repository):
    with (talk := Talk(repository)).turn():
        talk.edit("a.txt", "old", "new")
        talk.bash("pytest", runs="true")
    assert standing(repository) == [("passed", False)]
    repository.restore(1)
    assert standing(repository) == [("passed", True)]


@pytest.mark.parametrize(
    "response",
    [{"backgroundTaskId": "b1"}, {"interrupted": True}, {"returnCodeInterpretation": "No match"}],
)
def test_a_success_that_is_none_is_unknown(repository, response):
    with (talk := Talk(repository)).turn():
        talk.finish(talk.announce("Bash", command="pytest"), tool_response=response)
        assert standing(repository) == [("unknown", False)]


def test_the_end_of_a_named_check_s_output_is_kept_masked(repository):
    repository.write({".cltree/config.toml": 'checks = ["./ci.sh"]\n'})
    token = "ghp_" + "A1" * 18
    with (talk := Talk(repository)).turn():
        talk.bash("./ci.sh", runs=rf"seq 9999; printf '\033[31m{token} end'; false")
    (run,) = runs_of(repository)
    output = run.step.details["output"]
    assert (run.verdict, output[-4:]) == ("failed", " end")
    assert len(output) <= OUTPUT_CHARACTERS
    assert token not in output
    assert "\x1b" not in output
