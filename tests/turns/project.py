"""A project whose turns are recorded with the real store, without a process for each hook."""

import contextlib
import os
import stat
import subprocess

from cltree.claude.ledger.tool_runs import ToolRuns
from cltree.turns.history import History
from cltree.turns.recorder import record
from cltree.turns.records import open_records
from cltree.workspace.checkout import Checkout
from tests.e2e.app import CLTREE


def contents(root):
    """Every file and link, with its mode."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.join(folder, name) for name in files + folders):
            mode, name = os.lstat(path).st_mode, os.path.relpath(path, root)
            if stat.S_ISLNK(mode):
                found[name] = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[name] = mode, file.read()
    return found


class Project:
    def __init__(self, root):
        self.root, self.checkout = root, Checkout(root)
        self.history = History(self.checkout)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode() if isinstance(text, str) else text)

    def shell(self, script):
        return subprocess.check_output(["sh", "-ec", script], cwd=self.root)

    def turns_command(self, *arguments):
        return subprocess.run([CLTREE, "turns", *arguments], cwd=self.root, capture_output=True)

    @contextlib.contextmanager
    def turn(self):
        """All that happens in it happens during one Bash call."""
        with open_records(self.checkout, writes=True) as records:
            number = records.add("a prompt", "run", "talk", os.getpid())
        record(self.checkout, opening=number)
        with self.checkout.database(writes=True) as ledger:
            ToolRuns(ledger, "talk", "").start(str(number), "Bash", None, None)
        yield number
        with self.checkout.database(writes=True) as ledger:
            ToolRuns(ledger, "talk", "").end(str(number))
        record(self.checkout, closing=[number])

    def run_turn(self, script):
        with self.turn() as number:
            self.shell(script)
        return number

    def files(self):
        """Those of the last turn, each with its kind and labels."""
        return {
            file.path: file.kind + " outside" * file.is_outside + " unsaved" * (not file.is_saved)
            for file in self.history.turns()[-1].files
        }

    def restore(self, number, *paths, force=False):
        return self.history.restore(self.history.plan_restore(number, paths, force=force))
