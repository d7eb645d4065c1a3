"""The pinned Claude Code, offline, behind a stand-in script named `claude`."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.needs import CHECKOUT, need_claude, need_program
from tests.offline_claude import prepare_home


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

    def keep_no_log(self):
        """Each request holds the whole conversation, so a long one would fill the disk."""
        self._log = Path(os.devnull)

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


class SharedClaude(RealClaude):
    """One mock, home and network namespace for several apps, which then share a supervisor."""

    @contextlib.contextmanager
    def serve(self, replies, *projects):
        """Start the mock. `self.prefix` runs a command beside it, with `self.env`."""
        self.prepare(replies)
        for project in projects:
            with contextlib.chdir(project):
                prepare_home(self.home, trust=True)
        self.program.unlink()
        self.program.symlink_to(self._executable)
        holder = "import json, os; print(json.dumps([os.getpid(), dict(os.environ)])); input()"
        command = [sys.executable, CHECKOUT / "tests/offline_claude.py", "--claude", sys.executable]
        command += ["--script", self._folder / "replies.json", "--log", self._log]
        command += ["--home", self.home, "--", "-uc", holder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | self.env, **pipes) as rig:
            pid, self.env = json.loads(rig.stdout.readline())
            self.prefix = [need_program("nsenter"), f"--target={pid}", "--net"]
            if not os.path.samefile(f"/proc/{pid}/ns/user", "/proc/self/ns/user"):
                self.prefix += ["--user", "--preserve-credentials"]
            try:
                yield self
            finally:
                self.run("daemon", "stop", "--any")
                rig.communicate("\n")

    def run(self, *arguments):
        command = [*self.prefix, self.program, *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, env=self.env, timeout=60, **pipes).stdout

    def background(self):
        listed = json.loads(self.run("agents", "--json"))
        return [each for each in listed if each["kind"] == "background"]
