"""The plugin's hooks, beside a Python that does nothing."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from benchmarks.rig import Result, alternate, milliseconds_to_run
from cltree.claude.ledger.reads import Reads
from cltree.core.state import log_path
from cltree.hooks.plugin import plugin_folder
from cltree.settings.file import settings_path
from cltree.workspace.checkout import Checkout

ROUNDS = 41
TEXT = "".join(f"value_{number} = compute({number})\n" for number in range(400))
STRICT = '[guard]\nmode = "strict"\nprotected = [".env", "*.pem", "/vendor/"]\n'


def bare_python():
    return milliseconds_to_run([sys.executable, "-c", "pass"])


def hook(root, event, *, takes_snapshots=False, **fields):
    """A measure of the plugin's own command, less the shell that Claude Code puts around it."""
    hooks = json.loads((plugin_folder() / "hooks/hooks.json").read_text())["hooks"]
    argv = shlex.split(
        hooks[event][0]["hooks"][0]["command"].rpartition("else ")[2].partition(";")[0]
    )
    argv = argv[argv.index(sys.executable) :]  # The variables before it are set here already.
    payload = {"session_id": "bench", "cwd": str(root), "hook_event_name": event, **fields}
    env = {**os.environ, "CLAUDE_PROJECT_DIR": str(root)}
    if not takes_snapshots:
        env["HOME"] = str(root)  # Turns are off in a home folder.

    def measure():
        took = milliseconds_to_run(argv, input=json.dumps(payload).encode(), env=env)
        log = Path(log_path())
        if log.exists() and re.search(r"\] (hook|turns): ", log.read_text()):
            raise SystemExit(log.read_text())  # A hook that fails still exits 0.
        return took

    return measure


def tracked_project(scratch, name, count):
    root = (scratch / f"hooks-{name}").resolve()
    paths = [root / f"src/part_{number // 100}/file_{number}.py" for number in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(TEXT)
    with Checkout(root).database(writes=True) as ledger:
        for path in paths:
            Reads(ledger, "bench").note_read(path)
    return root, str(paths[0])


def record(scratch):
    root, path = tracked_project(scratch, "record", 100)
    call = {"tool_name": "Read", "tool_input": {"file_path": path}}
    read = hook(root, "PostToolUse", **call, tool_response={"file": {"content": TEXT}})
    yield Result("Hook: record a Read", "ms", *alternate(ROUNDS, read, bare_python), at_most=4)


def guard(scratch):
    root, path = tracked_project(scratch, "guard", 100)
    change = {"file_path": path, "old_string": "value_7 ", "new_string": "seventh "}
    write = hook(root, "PreToolUse", tool_name="Write", tool_input={"file_path": path})
    edit = hook(root, "PreToolUse", tool_name="Edit", tool_input=change)
    yield Result("Hook: guard a Write", "ms", *alternate(ROUNDS, write, bare_python), at_most=7)
    settings = Path(settings_path())
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(STRICT)
    figures = alternate(ROUNDS, edit, bare_python)
    settings.unlink()
    yield Result("Hook: guard an Edit, strict", "ms", *figures, at_most=7)


def prompt(scratch):
    roots = [tracked_project(scratch, f"prompt-{count}", count)[0] for count in (5000, 1)]
    prompts = [hook(root, "UserPromptSubmit", prompt="go on") for root in roots]
    yield Result("Hook: prompt, 5,000 files", "ms", *alternate(ROUNDS, *prompts), at_most=2)


MEASURES = [record, guard, prompt]
