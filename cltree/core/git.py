"""The one way to run git. Unless a command is ``trusted``, no program of the repository's runs."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.rule_files import ATTRIBUTES_FILE, IGNORE_FILE, RuleFileError, has_rules
from cltree.core.task import Task

# Hooks inherit these, and they would aim a command at the hook's repository or change its reading.
_INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "NAMESPACE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH", "PREFIX"),
        *("GRAFT_FILE", "SHALLOW_FILE", "REPLACE_REF_BASE", "NO_REPLACE_OBJECTS"),
        *("CONFIG", "CONFIG_PARAMETERS", "INTERNAL_SUPER_PREFIX", "EXTERNAL_DIFF", "DIFF_OPTS"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
# An empty value is off in every version; older ones would run a program named "false".
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=")
_LOOKING_OPTIONS = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false"),
    *("-c", "diff.submodule=short", "-c", "status.submoduleSummary=false"),
)
# A partial clone fetches what it lacks, with commands of its choice. Older gits know only the list.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_PROGRAM_SETTINGS = (
    r"^(filter\..*\.(clean|smudge|process|required)|lfs\.extension\..*\.(clean|smudge)"
    r"|hook\..*\.command|gpg\.(.*\.)?program|merge\..*\.driver)$"
)
# These read no file's contents and write nothing, so they need not wait for a look at the config.
_INERT = frozenset(
    {"version", "config", "rev-parse", "rev-list", "symbolic-ref", "check-ignore", "ls-tree"}
)
_CONVERTING_OPTIONS = {
    "ls-files": re.compile(r"-[a-z]*m|--(mod|eol|format)"),
    "cat-file": re.compile(r"--(filters|textconv)"),
}
_SHOWS_DIFFS = frozenset({"diff", "diff-files", "diff-index", "diff-tree", "log", "show"})
_ENTERS_SUBMODULES = frozenset({"status", "diff", "diff-files", "diff-index"})
_READS_IGNORES = frozenset({"status", "check-ignore", "add", "clean"})
_READS_ATTRIBUTES = _ENTERS_SUBMODULES | {
    *("add", "commit", "diff-tree", "hash-object"),
    *("checkout-index", "read-tree", "reset", "update-index", "write-tree"),
}
_STALL_SECONDS = 0.5
_TOO_LARGE = re.compile(rb"Out of memory|ignoring \w+ large")
_URL_USER = re.compile(r"(?<=://)[^/\s]+(?=@)")
_URL_SECRET = re.compile(r"(?i)([?&][\w-]*(?:token|password|secret|key)=)[^&\s'\"]+")
_running: set[subprocess.Popen[bytes]] = set()


class GitError(CltreeError):
    """Git refused, failed or took too long."""


class GitMissingError(GitError):
    """Git is not installed."""


def run_git(
    folder: Path | str,
    command: str,
    *arguments: str,
    stdin: bytes = b"",
    accept: Container[int] = (0,),
    timeout: float = 60,
    environment: Mapping[str, str] | None = None,
    trusted: bool = False,
) -> bytes:
    """Run a git command in a folder and return its output, if its exit status is accepted.

    ``trusted`` applies the repository's whole config, for staging, committing and the like.
    """
    done = attempt_git(
        folder,
        command,
        *arguments,
        stdin=stdin,
        timeout=timeout,
        environment=environment,
        trusted=trusted,
    )
    if done.returncode not in accept:
        raise failure_of(command, done)
    return done.stdout


def attempt_git(
    folder: Path | str,
    command: str,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = 60,
    environment: Mapping[str, str] | None = None,
    pass_fds: tuple[int, ...] = (),
    trusted: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """Run a git command, whatever its exit status. What it printed may hold credentials."""
    variables = {**without_repository_variables(), **_UNATTENDED, **(environment or {})}
    is_ours = "GIT_DIR" in variables  # Only cltree's own repositories are named so.
    if not is_ours and command not in ("init", "clone"):
        variables = named_repository(folder) | variables
    converts = _has_converting_option(command, arguments)
    rule_files = []
    if command in _READS_IGNORES or "--exclude-standard" in arguments:
        has_rules(os.path.join(folder, IGNORE_FILE))
        rule_files.append(IGNORE_FILE)
    if command in _READS_ATTRIBUTES or converts:
        rule_files.append(ATTRIBUTES_FILE)
    if command in _SHOWS_DIFFS:
        arguments = ("--no-ext-diff", "--no-textconv", *arguments)
    if not trusted:
        variables |= _OFFLINE
        if command in _ENTERS_SUBMODULES:  # Git would run itself there, under that one's config.
            arguments = ("--ignore-submodules=dirty", *arguments)
        is_inert = command in _INERT or (command in _CONVERTING_OPTIONS and not converts)
        if not is_inert and not is_ours:
            variables |= config_variables(
                _disarming(folder, command, variables, timeout), variables
            )
    options = _OPTIONS if trusted else _OPTIONS + _LOOKING_OPTIONS
    return _run(
        folder, options, command, arguments, variables, timeout, stdin, pass_fds, rule_files
    )


def stream_git(
    folder: str, command: str, *arguments: str, environment: Mapping[str, str]
) -> AbstractContextManager[subprocess.Popen[bytes]]:
    """For output of any size. The environment names ``GIT_DIR``, so no project's config applies."""
    assert "GIT_DIR" in environment
    variables = {**without_repository_variables(), **_UNATTENDED, **_OFFLINE, **environment}
    return started(["git", *_OPTIONS, *_LOOKING_OPTIONS, command, *arguments], folder, variables)


@contextmanager
def started(
    argv: Sequence[str], folder: str, variables: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """A program to read from, which ends with the block or with this process."""
    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
    except OSError as error:
        raise CltreeError(f"cannot run {argv[0]}: {error.strerror}") from None
    _running.add(process)
    with process:
        try:
            yield process
        finally:
            _running.discard(process)
            if process.returncode is None:
                _end(process)


def config_variables(
    settings: Iterable[tuple[str, str]], environment: Mapping[str, str]
) -> dict[str, str]:
    """The variables that add settings to those which an environment already gives git."""
    given = environment.get("GIT_CONFIG_COUNT", "")
    count = int(given) if given.isdecimal() else 0
    variables: dict[str, str] = {}
    for name, value in settings:
        variables |= {f"GIT_CONFIG_KEY_{count}": name, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return variables | {"GIT_CONFIG_COUNT": str(count)}


def _has_converting_option(command: str, arguments: Iterable[str]) -> bool:
    option = _CONVERTING_OPTIONS.get(command)
    return option is not None and any(map(option.match, arguments))


def _disarming(
    folder: Path | str, command: str, variables: Mapping[str, str], timeout: float
) -> list[tuple[str, str]]:
    """Settings that put the user's own program, or none, wherever the repository names one."""
    asked = ("-z", "--show-scope", "--get-regexp", _PROGRAM_SETTINGS)
    done = _run(folder, _OPTIONS, "config", asked, variables, max(timeout, 5))
    if done.returncode not in (0, 1):
        raise failure_of(command, done)
    fields = split_paths(done.stdout)
    users, theirs = {}, set()
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        name, has_value, value = entry.partition("\n")
        if scope in ("local", "worktree"):  # An included file has the scope of its includer.
            theirs.add(name)
        else:
            users[name] = value if has_value else "true"
    return [
        (name.removesuffix("command") + "enabled", "false")
        if name.startswith("hook.") and name not in users
        else (name, users.get(name, ""))
        for name in theirs
    ]


def _run(
    folder: Path | str,
    options: tuple[str, ...],
    command: str,
    arguments: tuple[str, ...],
    variables: Mapping[str, str],
    timeout: float,
    stdin: bytes = b"",
    pass_fds: tuple[int, ...] = (),
    rule_files: Collection[str] = (),
) -> subprocess.CompletedProcess[bytes]:
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *options, command, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            pass_fds=pass_fds,
            start_new_session=True,  # With no terminal, not even ssh can ask a question.
        )
    except FileNotFoundError:
        raise GitMissingError("git is not installed") from None
    except OSError as error:
        raise GitError(f"cannot run git: {error.strerror}") from None
    _running.add(process)
    obstacles: list[RuleFileError] = []
    ended = threading.Event()

    def end_if_held_up() -> None:
        # Looking through every folder first would cost as much as git's own work.
        if not ended.wait(_STALL_SECONDS):
            obstacles.extend(_obstacle(folder, rule_files, variables, lambda: not ended.is_set()))
            if obstacles and process.returncode is None:
                _end(process)

    with process:
        try:
            if rule_files:
                Task(end_if_held_up)
            output, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {command} took more than {timeout:g} s") from None
        finally:
            ended.set()
            _running.discard(process)
            if process.returncode is None:
                _end(process)
    if rule_files and not obstacles and _TOO_LARGE.search(complaint):
        obstacles += _obstacle(folder, rule_files, variables, lambda: True)
    if obstacles:
        raise obstacles[0]
    return subprocess.CompletedProcess(process.args, process.returncode, output, complaint)


def _obstacle(
    folder: Path | str,
    kinds: Collection[str],
    variables: Mapping[str, str],
    go_on: Callable[[], bool],
) -> list[RuleFileError]:
    # Kept out of the hooks' usual path.
    from cltree.core.ignore_rules import find_obstacle

    def ask(command: str, *arguments: str) -> bytes:
        return _run(folder, _OPTIONS, command, arguments, variables, timeout=5).stdout

    try:
        with suppress(GitError):
            find_obstacle(os.fspath(folder), kinds, ask, go_on)
    except RuleFileError as error:
        return [error]
    return []


def failure_of(command: str, done: subprocess.CompletedProcess[bytes]) -> GitError:
    cause = _cause(done.stderr) or f"exit status {done.returncode}"
    return GitError(f"git {command}: {hide_credentials(cause)}")


def without_repository_variables() -> dict[str, str]:
    """This process's environment, less what would aim git at some other repository."""
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def named_repository(folder: Path | str) -> dict[str, str]:
    """The user's GIT_DIR and GIT_WORK_TREE, if the folder is in that tree and in no nearer one."""
    named = {name: os.environ.get(name, "") for name in ("GIT_DIR", "GIT_WORK_TREE")}
    if not all(map(os.path.isabs, named.values())):
        return {}
    top, here = Path(named["GIT_WORK_TREE"]).resolve(), Path(folder).resolve()
    for above in (here, *here.parents):
        is_bare = os.path.isfile(above / "HEAD") and os.path.isdir(above / "objects")
        if is_bare or os.path.lexists(above / ".git"):
            break
        if above == top:
            return named
    return {}


def end_running_git() -> None:
    """End the commands that other threads wait for, before the process exits."""
    for process in _running.copy():
        if process.returncode is None:
            _end(process)


def split_paths(output: bytes) -> list[str]:
    """Read the output of a command that was given ``-z``."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    """Write the input of a command that is given ``-z --stdin``."""
    return os.fsencode("\0".join([*paths, ""]))


def hide_credentials(text: str) -> str:
    return _URL_SECRET.sub(r"\1***", _URL_USER.sub("***", text))


def _cause(complaint: bytes) -> str:
    lines = complaint.decode(errors="replace").strip().splitlines()
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return next(iter(errors or lines), "")


def _end(process: subprocess.Popen[bytes]) -> None:
    # Git removes its lock files on SIGTERM, so that comes first.
    with suppress(OSError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(0.2)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
