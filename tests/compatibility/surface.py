"""The public surface as it is now, read from what the commands print."""

import contextlib
import functools
import io
import json
import os
import re
import tempfile
from typing import NamedTuple
from unittest import mock

from cltree.cli import main

FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z])(?![\w-])")


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str


def cltree(*arguments, stdin=""):
    """Run a command in this process, which is much quicker than starting one."""
    errors = io.StringIO()
    with (
        tempfile.TemporaryFile("w+") as output,
        _as_descriptor_1(output),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(errors),
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
    ):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as ending:
            status = ending.code
        output.seek(0)
        return Outcome(status, output.read(), errors.getvalue())


@contextlib.contextmanager
def _as_descriptor_1(file):
    """Some commands write exact bytes, past `sys.stdout`."""
    original = os.dup(1)
    os.dup2(file.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(original, 1)
        os.close(original)


def report(*arguments, status=0, **options):
    outcome = cltree(*arguments, "--json", **options)
    assert outcome.status == status, outcome
    return json.loads(outcome.output)


@functools.cache
def commands(name="cltree"):
    """Each command with its flags, such as {"cltree hub sync": {"--force", ...}}."""
    status, text, errors = cltree(*name.split()[1:], "--help")
    assert status == 0, errors
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    spellings = re.findall(r"^  (-\S.*?)(?:  |$)", text, re.MULTILINE)
    found = {name: set(FLAG.findall(" ".join(spellings)))}
    if name == "cltree":
        listing = text.partition("\ncommands:\n")[2].partition("\n\n")[0]
        children = re.findall(r"^  cltree (\w+)", listing, re.MULTILINE)
    else:
        choices = re.search(r"^  \{([\w,-]+)\}", text, re.MULTILINE)
        children = choices[1].split(",") if choices else []
    for child in set(children) - {name.split()[-1]}:
        # A choice that has no help of its own prints its parent's, which lists its siblings.
        if name.split()[-1] not in children:
            found |= commands(f"{name} {child}")
    return found


def key_paths(value, prefix=""):
    """Every key at any depth, such as `turns[].files[].path`."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{prefix}.{key}".removeprefix("."): item for key, item in value.items()}
    return set(paths).union(*(key_paths(item, path) for path, item in paths.items()))
