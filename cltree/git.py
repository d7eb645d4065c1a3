"""The one way to run git."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cltree.errors import CltreeError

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
_SHOWS_DIFFS = frozenset({"diff", "diff-files", "diff-index", "diff-tree", "log", "show"})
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
) -> bytes:
    """Run a git command in a folder and return its output, if its exit status is accepted."""
    done = attempt_git(
        folder, command, *arguments, stdin=stdin, timeout=timeout, environment=environment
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
) -> subprocess.CompletedProcess[bytes]:
    """Run a git command, whatever its exit status. What it printed may hold credentials."""
    if command in _SHOWS_DIFFS:
        arguments = ("--no-ext-diff", "--no-textconv", *arguments)
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *_OPTIONS, command, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**without_repository_variables(), **_UNATTENDED, **(environment or {})},
            pass_fds=pass_fds,
            start_new_session=True,  # With no terminal, not even ssh can ask a question.
        )
    except FileNotFoundError:
        raise GitMissingError("git is not installed") from None
    except OSError as error:
        raise GitError(f"cannot run git: {error.strerror}") from None
    _running.add(process)
    with process:
        try:
            output, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {command} took more than {timeout:g} s") from None
        finally:
            _running.discard(process)
            if process.returncode is None:
                _end(process)
    return subprocess.CompletedProcess(process.args, process.returncode, output, complaint)


def failure_of(command: str, done: subprocess.CompletedProcess[bytes]) -> GitError:
    cause = _cause(done.stderr) or f"exit status {done.returncode}"
    return GitError(f"git {command}: {hide_credentials(cause)}")


def without_repository_variables() -> dict[str, str]:
    """This process's environment, less what would aim git at some other repository."""
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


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
