"""The tests, linters, type checkers and builds in a command line, and what its status can tell."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.dev_tools import is_server
from cltree.claude.shell.effects import FAILURES, writes_of
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.script import Command, commands_of
from cltree.claude.shell.words import UNKNOWN
from cltree.claude.shell.wrappers import program_name

TESTS, LINT, TYPES, BUILD, OTHER = "tests", "lint", "types", "build", "other"
_RUNNERS = {
    TESTS: """pytest,py.test,unittest,tox,nox,manage.py test,hatch test,jest,vitest run,vitest,
        mocha,ava,playwright test,cypress run,node --test,bun test,deno test,ng test,go test,
        gotestsum,cargo test,cargo nextest run,rspec,rails test,phpunit,pest,artisan test,ctest,
        dotnet test,swift test,mix test,dart test,flutter test,bats,meson test,bazel test,
        cabal test,stack test,zig build test,zig test""",
    LINT: """ruff check,flake8,pylint,pre-commit run,eslint,oxlint,stylelint,biome check,biome lint,
        biome ci,next lint,deno lint,go vet,golangci-lint run,staticcheck,cargo clippy,rubocop,
        phpcs,shellcheck,swiftlint,ktlint,clang-tidy,mix credo,dart analyze,flutter analyze""",
    TYPES: """mypy,pyright,basedpyright,ty check,pyrefly check,tsc,vue-tsc,svelte-check,deno check,
        cargo check,phpstan,psalm""",
    BUILD: """go build,cargo build,vite build,next build,ng build,dotnet build,swift build,
        cmake --build,mix compile,bazel build,zig build,uv build,meson compile,cabal build""",
}
_FORMATTERS = ("ruff format", "black", "isort", "prettier", "cargo fmt")
_ONE_JOB = "ruff check,vitest run,ty check,pyrefly check,golangci-lint run,pre-commit run"
_NODE = ("npm", "pnpm", "yarn", "bun")
_MAKERS = ("make", "gmake", "ninja", "mvn", "mvnw", "gradle", "gradlew")
_TASK_RUNNERS = (*_NODE, *_MAKERS, "just", "task", "rake", "composer", "sbt", "turbo", "poe")
_TASKS = {
    TESTS: "t test tests spec e2e coverage",
    LINT: "lint",
    TYPES: "typecheck type-check check-types types tsc mypy",
    BUILD: "build all compile package assemble",
    OTHER: "check verify ci",
}
_PLACES = "-C --directory --prefix --dir --cwd -f --file -F --filter -w --workspace -pl"
_NO_RUN = """--help -h --version -V --collect-only --co --collectonly --fixtures --markers --list
    -list --listTests --list-tests --no-run --dry-run --dryrun --setup-only --setup-plan --init
    --showConfig --show-config --print-config --show-files --show-settings --fix-only --add-noqa
    --clearCache --notest --show-only --just-print --question --touch --recon"""
_NO_RUN_OF = {
    "make": "-n -q -t -v",
    "ninja": "-n -t",
    "ctest": "-N",
    "go": "-c -n",
    "just": "-n",
    "gradle": "-m",
    **dict.fromkeys(["tsc", "eslint", "jest", "vitest", "rspec"], "-v"),
    **dict.fromkeys(["tox", "nox"], "-l -a"),
}
_HIDES_STATUS = "--exit-zero --if-present --ignore-errors --fail-never --issues-exit-code"
# These change how a run looks or when it stops, and not what it covers.
_COSMETIC = r"""(?x)--|-[qvxs]+|-r[a-zA-Z]|-j\d*|-count=\d+|--(quiet|verbose|silent|no-header|run
    |exitfirst|no-?color|colou?r|tb|maxfail|durations|reporter|output-format|fix|noEmit)(=.*)?"""
_COSMETIC_VALUES = r"""(?x)(?<!\S)(-[nj][ ]?(\d+|auto)|-p[ ]no:\S+|--(tb|maxfail)[ ]\S+
    |--cov\S*)(?!\S)"""
_HARMLESS = ": true echo printf set tail head tee cat"
# Where one of these ends a line, Claude Code takes status 1 for a success.
_MAY_EXIT_1 = {"grep", "egrep", "fgrep", "rg", "find", "diff", "cmp", "test", "["}
_UNFOLLOWED = r"(?:^|[;&|({\n])\s*(?:exec|trap|eval|alias|setsid|coproc)\s|ADDOPTS|MAKEFLAGS"
_MOST_CHECKS = 20


class Check(NamedTuple):
    """It is stored with the step, so it holds plain values only."""

    name: str
    kind: str
    folder: str
    scope: Sequence[str]
    """The arguments that may narrow it."""
    passes_with_line: bool
    fails_with_line: bool
    is_alone: bool
    """Nothing else in the line may write."""
    precedes_write: bool


def checks_of(line: str, cwd: str, named: Sequence[str] = ()) -> list[Check]:
    budget = Budget()
    try:
        commands = commands_of(line, os.path.abspath(cwd), budget, succeeded=False)
        found = [
            (place, runner)
            for place, command in enumerate(commands)
            if command.runs is not False and (runner := _recognise(command.words, named))
        ][-_MOST_CHECKS:]
        writes = [bool(each.paths) for each in writes_of(commands, budget)] if found else []
    except FAILURES:
        return []
    checks = []
    for place, (name, kind, arguments) in found:
        command, before, after = commands[place], commands[:place], commands[place + 1 :]
        decides = command.decides and not re.search(_UNFOLLOWED, line)
        is_first, is_last = all(map(_is_harmless, before)), all(map(_is_harmless, after))
        is_hidden = (
            any(
                UNKNOWN in word or word.partition("=")[0] in _HIDES_STATUS.split()
                for word in arguments
            )
            or (name.startswith("make") and "-i" in arguments)
            or any(map(_may_leave_with_success, before))
            or any(_MAY_EXIT_1.intersection(each.words[:2]) for each in after[-1:])
        )
        is_reached = bool(command.runs) or (is_first and os.path.isdir(command.cwd))
        scope = _scope(arguments)
        later = zip(after, writes[place + 1 :], strict=True)
        checks.append(
            Check(
                name,
                kind,
                command.cwd,
                [] if scope == ["."] and name != "go test" else scope,
                passes_with_line=decides and not is_hidden,
                fails_with_line=decides and is_reached and is_last,
                is_alone=is_first and is_last,
                precedes_write=any(does and not _is_harmless(each) for each, does in later),
            )
        )
    return checks


def _scope(arguments: list[str]) -> list[str]:
    words = re.sub(_COSMETIC_VALUES, " ", " ".join(arguments)).split()
    return [word for word in words if not re.fullmatch(_COSMETIC, word)]


def _is_harmless(command: Command) -> bool:
    """It changes no source, and hardly ever fails."""
    words = command.words
    is_activation = words[0] in ("source", ".") and words[-1].endswith("bin/activate")
    return words[0] in _HARMLESS.split() or words == ["uv", "run"] or is_activation


def _may_leave_with_success(command: Command) -> bool:
    name, *rest = command.words
    is_failure = len(rest) == 1 and re.fullmatch(r"[1-9]\d?", rest[0])
    return name in ("exit", "return") and not is_failure


def _recognise(words: list[str], named: Sequence[str]) -> tuple[str, str, list[str]] | None:
    """Its name, its kind and its arguments."""
    inner = _past_interpreter(words)
    found = _named(words, named) or _named(inner, named) or _runner(inner) or _task(inner)
    if not found or is_server(words):
        return None
    no_run = f"{_NO_RUN} {_NO_RUN_OF.get(found[0].split()[0], '')}".split()
    is_idle = found[2][:1] in (["list"], ["help"], ["watch"], ["version"])
    return None if is_idle or any(w.partition("=")[0] in no_run for w in found[2]) else found


def _past_interpreter(words: list[str]) -> list[str]:
    if re.fullmatch(r"(python|pypy)[\d.]*|php|bash|sh", os.path.basename(words[0])):
        words = Arguments(words[1:], "-W -X -c", in_order=True).operands or words
    if words[:2] == ["coverage", "run"]:
        words = Arguments(words[2:], "--source --rcfile", in_order=True).operands or words
    return [word for word in words if words[0] != "cargo" or not word.startswith("+")]


def _named(words: list[str], named: Sequence[str]) -> tuple[str, str, list[str]] | None:
    for program, *rest in map(str.split, named):
        pattern = [os.path.normpath(program_name(program)), *rest]
        start = [os.path.normpath(words[0]), *words[1 : len(pattern)]]
        if len(start) == len(pattern) and all(map(fnmatchcase, start, pattern)):
            name = " ".join([os.path.basename(words[0]) or words[0], *start[1:]])
            return name, OTHER, words[len(pattern) :]
    return None


def _runner(words: list[str]) -> tuple[str, str, list[str]] | None:
    words = [os.path.basename(words[0]), *words[1:]]
    for kind, runners in _RUNNERS.items():
        for runner in map(str.split, runners.split(",")):
            if words[: len(runner)] == runner:
                name = " ".join(runner)
                return (
                    runner[0] if name in _ONE_JOB.split(",") else name,
                    kind,
                    words[len(runner) :],
                )
    for runner in map(str.split, _FORMATTERS):
        if words[: len(runner)] == runner and {"--check", "--check-only"}.intersection(words):
            return " ".join(runner), LINT, [w for w in words[len(runner) :] if w != "--check"]
    return None


def _task(words: list[str]) -> tuple[str, str, list[str]] | None:
    program, rest = os.path.basename(words[0]), words[1:]
    if program not in _TASK_RUNNERS:
        return None
    program = program.removesuffix("w")
    tasks = [
        word
        for word in Arguments(rest, f"{_PLACES} -x" if program == "gradle" else _PLACES).operands
        if word not in ("run", "run-script", "clean") and "=" not in word and not word.isdigit()
    ]
    if not tasks:
        is_build = program in ("make", "gmake", "ninja") and "clean" not in rest
        return (program, BUILD, rest) if is_build else None
    if program in _NODE and (found := _runner(rest)) and rest[0] != "tsc":
        return found
    for task in tasks if program in _MAKERS else tasks[:1]:
        if re.search("watch|clean|install", task) or (
            task == "ci" and rest[0] == "ci" and program in _NODE
        ):
            continue
        parts = {task, task.rpartition(":")[2], re.split("[:_-]", task)[0]}
        for kind, names in _TASKS.items():
            if parts.intersection(names.split()):
                if program in _MAKERS and len(tasks) > 1:  # Its status does not say which failed.
                    others = [word for word in rest if word not in (*tasks, "clean")]
                    return " ".join([program, *tasks]), OTHER, others
                others = [word for word in rest if word not in (task, "run", "run-script", "clean")]
                return f"{program} {'test' if task == 't' else task}", kind, others
    return None
