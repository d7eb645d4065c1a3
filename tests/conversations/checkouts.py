"""Real worktrees, and Claudes in them that send real hook events."""

import subprocess

from cltree.conversations.survey import Surveyor
from cltree.workspace.checkout import Checkout
from tests.hooks.events import Agent

VALUES = "".join(f"VALUE_{line} = {line}\n" for line in range(5, 31))
API = f"def greet(name):\n    return name\n\n\n{VALUES}"
SIGNATURE = "def greet(name):", "def greet(name, title):"


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True, stderr=subprocess.PIPE)


def commit(root):
    git(root, "add", "-A", "--", ".", ":!.claude")
    git(root, "commit", "-m", "Work")


def replace(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode(), 1))


def make_checkouts(main, files=None):
    """One worktree lies in the main checkout, as Claude Code's do, and one beside it."""
    for name, text in (files or {"api.py": API, "other.py": "OTHER = 1\n"}).items():
        (main / name).parent.mkdir(parents=True, exist_ok=True)
        (main / name).write_text(text)
    git(main, "init")
    commit(main)
    one, two = main / ".claude/worktrees/one", main.parent / "two"
    for root in (one, two):
        git(main, "worktree", "add", root)
    return main, one, two


def seen_from(root, surveyor=None):
    survey = (surveyor or Surveyor(Checkout(root))).look()
    assert not survey.problems
    return [
        (each.path, each.kind, each.other_name, each.merges_cleanly)
        for each in survey.collisions
        if each.root == str(root)
    ]


class Claude(Agent):
    def __init__(self, root, conversation=None):
        super().__init__(root, conversation or f"in-{root.name}")
        self.first_news = self.news()

    def read_lines(self, name, first, last):
        lines = (self.root / name).read_text().split("\n")
        file = {"startLine": first, "numLines": last - first + 1, "totalLines": len(lines)}
        self.read(name, type="text", file=file | {"content": "\n".join(lines[first - 1 : last])})

    def write(self, name="caller.py", text="greet('you')\n"):
        self.use(
            self.call("Write", name, content=text), lambda: (self.root / name).write_text(text)
        )

    def bash(self, command):
        call = self.call("Bash", command=command)
        self.send("PreToolUse", **call)
        output = subprocess.check_output(command, shell=True, cwd=self.root, text=True)
        self.send("PostToolUse", **call, tool_response={"stdout": output})
