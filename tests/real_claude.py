"""The pinned Claude Code, offline, behind a stand-in script named `claude`."""

import json
import os
import shlex
import sys

from tests.needs import CHECKOUT, need_claude


class RealClaude:
    def __init__(self, folder):
        self._executable = need_claude()
        self._folder = folder
        self._log = folder / "requests.jsonl"
        self._log.touch()
        self.program = folder / "bin/claude"
        self.program.parent.mkdir()
        self.env = {"PATH": f"{self.program.parent}{os.pathsep}{os.environ['PATH']}"}
        self.prepare([])

    def prepare(self, replies, *, renderer="fullscreen", permission_mode="default"):
        """Set the model's replies, in the form that `offline_claude.py` describes."""
        script = self._folder / "replies.json"
        script.write_text(json.dumps(replies))
        command = [sys.executable, CHECKOUT / "tests/offline_claude.py"]
        command += ["--claude", self._executable, "--script", script, "--log", self._log]
        command += ["--home", self._folder / "home"]
        if renderer == "classic":
            command += ["--env", "CLAUDE_CODE_NO_FLICKER=0"]
        command += ["--", "--permission-mode", permission_mode]
        self.program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        self.program.chmod(0o755)

    def turns(self):
        """The conversation that each request for a model turn held, as JSON text."""
        whole_lines = self._log.read_text().split("\n")[:-1]
        return [
            json.dumps(request["body"]["messages"], ensure_ascii=False)
            for request in map(json.loads, whole_lines)
            if request["turn"] is not None
        ]
