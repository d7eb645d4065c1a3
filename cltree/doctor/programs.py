"""Checks the programs that cltree runs: Claude Code and git."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from cltree.claude.launch import plan_launch
from cltree.core.errors import CltreeError
from cltree.core.git import GitError, run_git
from cltree.doctor.check import Check

TESTED_CLAUDE = "2.1.358"
OLDEST_GIT = "2.38"
TIMEOUT_SECONDS = 15
_INSTALL_CLAUDE = "npm install -g @anthropic-ai/claude-code"


def run(
    argv: Sequence[str],
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    *,
    pass_fds: Sequence[int] = (),
) -> subprocess.CompletedProcess[str]:
    """Run a program away from the terminal. One that fails raises CltreeError."""
    try:
        done = subprocess.run(
            argv,
            input=stdin,
            env=env,
            capture_output=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,
            pass_fds=pass_fds,
        )
    except OSError as error:
        raise CltreeError(error.strerror or str(error)) from None
    except subprocess.TimeoutExpired:
        raise CltreeError(f"no answer in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        raise CltreeError(last_line(done.stderr) or f"exit status {done.returncode}")
    return done


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:300]


def check_claude(root: Path, command: str | None) -> Check:
    try:
        launch = plan_launch(root, command, ())
    except CltreeError as error:
        fix = _INSTALL_CLAUDE if command is None else "correct `command` in your settings"
        return Check("claude", "fault", str(error), fix)
    if launch.banner:
        return Check("claude", "fault", "Claude Code is not on PATH", _INSTALL_CLAUDE)
    program = launch.argv[0]
    if not launch.is_claude:  # To another program, --version could mean anything.
        return Check("claude", "skipped", f"your settings run {program} instead")
    try:
        version = _version_in(run([*launch.argv, "--version"]).stdout)
    except CltreeError as error:
        return Check("claude", "fault", f"{program} --version failed: {error}", _INSTALL_CLAUDE)
    if not version:
        return Check("claude", "warning", f"{program} gave no version", _INSTALL_CLAUDE)
    if _is_older(version, TESTED_CLAUDE):
        detail = f"{version} is older than {TESTED_CLAUDE}, which cltree is tested with"
        return Check("claude", "warning", detail, "claude update")
    return Check("claude", "ok", f"{version} at {program}")


def check_git(root: Path) -> Check:
    fix = f"install git {OLDEST_GIT} or later"
    try:
        version = _version_in(run_git(root, "version").decode(errors="replace"))
    except GitError as error:
        return Check("git", "fault", str(error), fix)
    if not version:
        return Check("git", "fault", "git gave no version", fix)
    if _is_older(version, OLDEST_GIT):
        return Check("git", "fault", f"{version} is too old for turns and the hub", fix)
    try:
        run_git(root, "rev-parse", "--git-dir")
    except GitError as error:
        if "not a git repository (or any" not in str(error):
            return Check("git", "fault", str(error), "run git status there, and do as it says")
        return Check("git", "ok", f"{version}; the project is not a repository")
    return Check("git", "ok", version)


def _version_in(text: str) -> str:
    match = re.search(r"\d{1,9}(\.\d{1,9})+", text)
    return match[0] if match else ""


def _is_older(version: str, other: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, other.split("."))]
