"""A repository with one conversation's worktree, and the commands that a user runs in it."""

import json
import os
import subprocess
import sys
from pathlib import Path

CLTREE = str(Path(sys.executable).with_name("cltree"))
FILES = {
    ".gitignore": ".env\nbuild/\n",
    "api.py": "def total(price):\n    return price\n",
    "notes.txt": "one\ntwo\nthree\n",
    "old.txt": "old\n",
}


class Folder:
    def __init__(self, path):
        self.path = path

    def __truediv__(self, name):
        return self.path / name

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.rstrip("\n")

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def write(self, files):
        for name, text in files.items():
            if text is None:
                (self / name).unlink()
            else:
                (self / name).parent.mkdir(parents=True, exist_ok=True)
                (self / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "-f", "--", *files)
        self.git("commit", "-qm", f"Change {', '.join(files)}")
        return self.head

    def files(self):
        found = (path for path in self.path.rglob("*") if path.is_file())
        names = (path.relative_to(self.path) for path in found)
        return {
            str(name): (self / name).read_bytes()
            for name in names
            if name.parts[0] not in (".git", ".claude")
        }

    def state(self):
        return self.files(), self.git("for-each-ref"), self.git("ls-files", "-s"), self.head


class Shop(Folder):
    def __init__(self, path):
        super().__init__(path)
        path.mkdir()
        self.git("init", "-q")
        self.commit(FILES)
        self.tax = self.worktree("tax")

    def worktree(self, name):
        self.git("worktree", "add", "-q", "-b", f"worktree-{name}", f".claude/worktrees/{name}")
        return Folder(self / f".claude/worktrees/{name}")

    def landing(self, *options, name="tax"):
        return [CLTREE, "conversations", "land", name, *options]

    def run(self, command, **options):
        return subprocess.run(command, cwd=self.path, capture_output=True, text=True, **options)

    def land(self, *options, name="tax"):
        done = self.run(self.landing("--json", *options, name=name))
        assert done.stdout, done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == (result["status"] not in ("landed", "nothing")), done.stderr
        return result

    def refuses(self, *options, name="tax"):
        before = self.state()
        result = self.land(*options, name=name)
        assert result["error"], result
        assert self.state() == before
        return result

    def next_command(self):
        done = self.run([CLTREE, "ls"])
        assert done.returncode == 0, done.stderr
        return done.stderr


def script(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    os.chmod(path, 0o755)
    return path
