"""Programs that only start another: ``env``, ``sudo``, ``npx``, ``uv run`` and the like."""

from __future__ import annotations

import os
import re
from itertools import dropwhile

from cltree.claude.shell.options import Arguments
from cltree.claude.shell.words import UNKNOWN

_UV = "--with --python -p --project --package --extra --group --env-file --from --directory"
# Each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(["builtin", "command", "nohup", "setsid", "bunx", "bundle exec"], ""),
    **dict.fromkeys(["pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"], ""),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "pipx run"], ""),
    **dict.fromkeys(["uv run", "uvx"], _UV),
    **dict.fromkeys(["npx", "npm exec"], "-p --package"),
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -p -D --chdir",
    "time": "-f --format",
    "timeout": "-s --signal -k --kill-after",
    "xargs": "-I -i? -n -P -L -d -a -s -E --max-args --max-procs --delimiter",
}
_PLAIN_FLAGS = """-0 -r -t -y -q -E -H -n -p -v --yes --no --no-install --quiet --frozen --locked
    --no-sync --no-project --all-extras --foreground --preserve-status --null --no-run-if-empty
    --dev --no-dev --all-groups --all-packages --offline --isolated --active"""
_MODULES = "autoflake autopep8 black flask http.server isort pip ruff uvicorn yapf mkdocs cltree"
_PROGRAM_FOLDER = r"(/usr(/local)?|/opt/homebrew|(.*/)?\.?venv)?/s?bin|(.*/)?node_modules/\.bin"


def program_name(word: str) -> str:
    """``./cat`` is somebody's script, and keeps its folder."""
    folder, name = os.path.split(word)
    return name if folder and re.fullmatch(_PROGRAM_FOLDER, folder) else word


def unwrap(words: list[str]) -> tuple[list[str], str] | None:
    """The command that this one starts and the folder it starts it in, if it is a wrapper."""
    if re.fullmatch(r"python[\d.]*", words[0]):
        python = Arguments(words[1:], "-W -X", in_order=True)
        is_known = python.has("-m") and python.operands and python.operands[0] in _MODULES.split()
        return (python.operands, "") if is_known else None
    name = words[0] if words[0] in _WRAPPERS else " ".join(words[:2])
    if name not in _WRAPPERS:
        return None
    valued = _WRAPPERS[name]
    arguments = Arguments(words[len(name.split()) :], valued, in_order=True)
    inner = arguments.operands
    if name == "command" and arguments.has("-v -V"):
        return ["type"], ""
    if not arguments.has_only(f"{valued.replace('?', '')} {_PLAIN_FLAGS}{' -i' * (name == 'env')}"):
        return [UNKNOWN], ""
    if name == "timeout":
        inner = inner[1:]
    elif name in ("env", "sudo", "time"):
        inner = list(dropwhile(re.compile(r"\w+=").match, inner))
    elif name == "xargs":
        mark = arguments.last("-I -i") or "{}"
        inner = [*(word.replace(mark, UNKNOWN) for word in inner or ["echo"]), UNKNOWN]
    elif inner and name in ("npx", "bunx", "uvx", "pnpm dlx", "yarn dlx"):
        inner = [re.sub(r"(?<=.)@.*", "", inner[0]), *inner[1:]]
    return inner or [":"], arguments.last("-C -D --chdir --directory")
