"""Outside tools that tests need. A missing one is a skip, and under `.ci/run` a failure."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
# Taken at import, before each test's environment is isolated.
USER_ENVIRONMENT = dict(os.environ)


def missing(reason):
    if USER_ENVIRONMENT.get("CLTREE_TESTS_NEED_TOOLS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need_program(name):
    """The path of a program on PATH."""
    return shutil.which(name) or missing(f"{name} is not installed")


def need_prettier():
    """The command that runs the pinned Prettier."""
    version = re.search(r"PRETTIER_VERSION := (\S+)", (CHECKOUT / "Makefile").read_text())[1]
    prefix = CHECKOUT / ".tools/prettier"
    if not (prefix / f"version-{version}").exists():
        missing(f"Prettier {version} is not in .tools; `make test` installs it with npm")
    return [need_program("node"), str(prefix / "node_modules/prettier/bin/prettier.cjs")]


def need_claude():
    # The glibc build has the shorter name.
    builds = "node_modules/@anthropic-ai/claude-code-linux-*/claude"
    return _need_agent("Claude Code", "CLAUDE_VERSION", "claude-", builds)


def need_codex():
    builds = "codex/node_modules/@openai/codex-linux-*/vendor/*/bin/codex"
    return _need_agent("Codex", "CODEX_VERSION", "codex/version-", builds)


def _need_agent(name, variable, stamp, pattern):
    """The pinned agent, provided that it can be cut off from the network."""
    if sys.platform != "linux":
        pytest.skip(f"running {name} offline needs Linux's network namespaces")
    version = re.search(rf"{variable} := (\S+)", (CHECKOUT / "Makefile").read_text())[1]
    tools = CHECKOUT / ".tools"
    builds = sorted(tools.glob(pattern))
    if not builds or not (tools / f"{stamp}{version}").exists():
        missing(f"{name} {version} is not in .tools; `make test` installs it with npm")
    if problem := _isolation_problem():
        missing(f"cannot isolate the network: {problem}")
    return builds[0]


@functools.cache
def _isolation_problem():
    probe = "from tests.offline_claude import isolate_network; isolate_network()"
    result = subprocess.run(
        [sys.executable, "-c", probe], cwd=CHECKOUT, capture_output=True, text=True
    )
    return result.stderr.splitlines()[-1] if result.returncode else None
