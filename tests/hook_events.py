"""Plays Claude Code's part towards the hooks of a running app."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid


def wait_for_the_file_clock():
    """It runs a few milliseconds behind, so a write made now could seem to be of the past."""
    now = time.time_ns()
    with tempfile.TemporaryFile() as probe:
        while os.fstat(probe.fileno()).st_ctime_ns <= now:
            os.utime(probe.fileno())


class Conversation:
    def __init__(self, root, environment, name="one"):
        self._root, self._environment, self._name = root, environment, name
        self.folder = root

    def send(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self._name, "cwd": str(self.folder)}
        result = subprocess.run(
            [sys.executable, "-m", "cltree", "hook"],
            input=json.dumps(payload | fields),
            env={**self._environment, "CLAUDE_PROJECT_DIR": str(self._root)},
            capture_output=True,
            text=True,
            check=True,
        )
        return result.stdout

    def read(self, name):
        self.send("PostToolUse", tool_name="Read", tool_input={"file_path": f"{self._root}/{name}"})

    @contextlib.contextmanager
    def bash(self, command=None):
        arguments = {"command": command} if command else {}
        call = {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
        self.send("PreToolUse", **call)
        yield
        self.send("PostToolUse", **call)
        wait_for_the_file_clock()

    @contextlib.contextmanager
    def turn(self, prompt):
        self.send("UserPromptSubmit", prompt=prompt)
        yield
        self.send("Stop")
