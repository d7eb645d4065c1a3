"""A conversation whose hooks run in this process, and whose tools really run."""

import contextlib
import itertools
import json
import subprocess
import time

from cltree.hooks.answer import Answer
from cltree.hooks.event import Event
from cltree.hooks.handlers import handle
from tests.hook_events import wait_for_the_file_clock

_calls = itertools.count()


class Talk:
    def __init__(self, project, name="one"):
        self.project, self.name, self._prompt_id = project, name, ""
        self.transcript = project.root.parent / f"{name}.jsonl"

    def payload(self, event, **fields):
        names = {"session_id": self.name, "prompt_id": self._prompt_id}
        return {"hook_event_name": event, "cwd": str(self.project.root), **names, **fields}

    def send(self, event, **fields):
        wait_for_the_file_clock()
        handle(Event(self.payload(event, **fields), time.time_ns()), answer := Answer())
        wait_for_the_file_clock()
        return answer

    def prompt(self, text="go"):
        self._prompt_id = f"prompt{next(_calls)}"
        return self.send("UserPromptSubmit", prompt=text, transcript_path=str(self.transcript))

    @contextlib.contextmanager
    def turn(self, text="go", **stop):
        yield self.prompt(text)
        self.send("Stop", **stop)

    def announce(self, tool, **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(_calls)}"}
        self.verdict = self.send("PreToolUse", **call).verdict
        return call

    def finish(self, call, seconds=0.1, event="PostToolUse", then=lambda: None, **fields):
        """However slow the machine, it is taken to have run for `seconds`."""
        answer = self.send(event, **call, duration_ms=seconds * 1000, **fields)
        then()
        self.send("PostToolBatch")
        return answer

    def fail_in_transcript(self, call, text):
        result = {"tool_use_id": call["tool_use_id"], "is_error": True, "content": text}
        with self.transcript.open("a") as file:
            print(json.dumps({"type": "user", "message": {"content": [result]}}), file=file)

    def bash(self, command, *, runs=None, seconds=None, meanwhile=lambda: None):
        """`runs` stands in for a command that is not at hand, or is slow."""
        call, began = self.announce("Bash", command=command), time.monotonic()
        done = subprocess.run(
            ["bash", "-c", runs or command], cwd=self.project.root, capture_output=True, text=True
        )
        meanwhile()
        seconds = seconds or min(time.monotonic() - began + 0.05, 1.9)
        if done.returncode:
            error = f"Exit code {done.returncode}\n{done.stdout}{done.stderr}"
            return self.finish(call, seconds, "PostToolUseFailure", error=error)
        return self.finish(call, seconds, tool_response={"stdout": done.stdout})

    def start_task(self, command, name="task"):
        call = self.announce("Bash", command=command, run_in_background=True)
        self.finish(call, tool_response={"backgroundTaskId": name})

    def read(self, name):
        self.send("PostToolUse", tool_name="Read", tool_input={"file_path": self._path(name)})

    def edit(self, name, old, new, *, is_read=True, then=lambda: None):
        if is_read:
            self.read(name)
        call = self.announce("Edit", file_path=self._path(name), old_string=old, new_string=new)
        original = (self.project.root / name).read_bytes().decode()
        assert old in original
        self.project.write({name: original.replace(old, new, 1)})
        self.finish(call, then=then, tool_response={"originalFile": original})

    def write(self, name, text, *, in_dialog=lambda: None):
        call, path = self.announce("Write", file_path=self._path(name)), self.project.root / name
        in_dialog()
        original = path.read_text() if path.exists() else None
        self.project.write({name: text})
        self.finish(call, tool_response={"originalFile": original, "content": text})

    def _path(self, name):
        return str(self.project.root / name)
