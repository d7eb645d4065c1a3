"""The pinned Claude Code, offline, behind a stand-in script named `claude`."""

import contextlib
import json
import os
import shlex
import subprocess
import sys

from tests.needs import CHECKOUT, need_claude


class RealClaude:
    def __init__(self, folder):
        self._executable = need_claude()
        self._folder = folder
        self.home = folder / "home"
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
        command += ["--home", self.home]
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

    @contextlib.contextmanager
    def conversation(self, folder, *arguments):
        """Run it with no terminal. Yields a function that sends a prompt and awaits its end."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command = [self.program, "-p", *streams, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, **pipes) as process:

            def say(prompt):
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=process.stdin, flush=True)
                events = map(json.loads, process.stdout)
                assert any(event["type"] == "result" for event in events), "Claude Code ended"

            try:
                yield say
            except BaseException:
                process.terminate()
                raise
            process.communicate()

    def tool_results(self):
        """What each tool has answered, as of the last turn, with whether that was an error."""
        blocks = [
            block
            for message in json.loads(self.turns()[-1])
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        ]
        return [(str(block["content"]), block.get("is_error", False)) for block in blocks]
