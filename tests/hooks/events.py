"""Hook events as Claude Code sends them, through the installed `cltree hook`."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

from cltree.core.state import log_path
from tests.e2e.app import CLTREE

_calls = itertools.count()


def change_under_the_old_mtime(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def logged():
    path = Path(log_path())
    return path.read_text() if path.exists() else ""


class Agent:
    def __init__(self, root, conversation="first", subagent=None):
        self.root, self.folder = root, root
        self._names = {"session_id": conversation} | ({"agent_id": subagent} if subagent else {})

    def payload(self, event, **fields):
        common = {**self._names, "cwd": str(self.folder), "hook_event_name": event}
        return json.dumps(common | fields).encode()

    def run(self, data, **options):
        """The hook's answer. Whatever it is given, it must succeed and make no noise."""
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.root)}
        hook = subprocess.run([CLTREE, "hook"], input=data, env=env, capture_output=True, **options)
        assert (hook.returncode, hook.stderr) == (0, b"")
        output = json.loads(hook.stdout or b"{}")
        self.warning = output.get("systemMessage")
        return output.get("hookSpecificOutput")

    def send(self, event, **fields):
        return self.run(self.payload(event, **fields))

    def call(self, tool, name=None, **arguments):
        if name:
            key = "notebook_path" if tool == "NotebookEdit" else "file_path"
            arguments[key] = str(self.root / name)
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(_calls)}"}

    def read(self, name, **response):
        return self.send("PostToolUse", **self.call("Read", name), tool_response=response)

    def use(self, call, effect, ending="PostToolUse", **response):
        assert self.send("PreToolUse", **call) is None
        effect()
        assert self.send(ending, **call, tool_response=response) is None

    def news(self, prompt="go on"):
        """The lines that a prompt's notice lists."""
        answer = self.send("UserPromptSubmit", prompt=prompt)
        return answer and re.findall(r"^- (.*)", answer["additionalContext"], re.MULTILINE)

    def write_refusal(self, name):
        """The code with which a Write would be denied."""
        if answer := self.send("PreToolUse", **self.call("Write", name, content="mine\n")):
            assert answer["permissionDecision"] == "deny"
            return int(re.search(r"code (\d)", answer["permissionDecisionReason"])[1])
        return None
