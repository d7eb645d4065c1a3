"""Runs `cltree context` in this process, on real folders."""

import contextlib
import io
import json

from cltree.cli import main


def context(root, action, *arguments, status=0):
    """What it printed, on either stream."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        actual = main(["context", action, *map(str, arguments), *["-p", str(root)] * bool(root)])
    assert actual == status, printed.getvalue()
    return printed.getvalue()


def install(root, *arguments):
    root.mkdir(exist_ok=True)
    return context(root, "init", "--yes", "--allow-exec-adapters", *arguments)


def faults(root, status=1):
    findings = json.loads(context(root, "doctor", "--json", status=status))["findings"]
    assert all(finding["fix"] for finding in findings)
    return {(finding["check"], finding["path"]) for finding in findings if finding["is_fault"]}


def put(root, path, text, mode=0o644):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
    (root / path).chmod(mode)
    return root / path


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in files}
