"""A project whose turns are recorded with the real store, without a process for each hook."""

import contextlib
import os
import stat
import subprocess
import uuid

from cltree.claude.shell.effects import effects_of
from cltree.claude.shell.model import Effects
from cltree.turns.history import History
from cltree.turns.recording import calls
from cltree.turns.recording.recorder import record, scanning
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

    def records(self):
        return open_records(self.checkout)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode() if isinstance(text, str) else text)

    def shell(self, script):
        return subprocess.check_output(["sh", "-ec", script], cwd=self.root)

    def turns_command(self, *arguments):
        return subprocess.run([CLTREE, "turns", *arguments], cwd=self.root, capture_output=True)

    @contextlib.contextmanager
    def turn(self, script=""):
        """All that happens in it happens during one Bash call."""
        number = self.open_turn()
        with self.step(script):
            yield number
        self.close_turn(number)

    def open_turn(self, conversation="talk", prompt="a prompt"):
        with open_records(self.checkout, writes=True) as records:
            number = records.add(prompt, "run", conversation, os.getpid())
        record(self.checkout, opening=number)
        return number

    def close_turn(self, number):
        record(self.checkout, closing=[number])

    @contextlib.contextmanager
    def step(self, script="", conversation="talk", seconds=0.1):
        """However slow the machine, it is taken to have run for `seconds`."""
        effects = Effects(may_write_more=True, may_remove=True)
        effects = effects_of(script, self.root) if script else effects
        call = calls.Call(uuid.uuid4().hex, "", "Bash", script, effects, is_edit=False)
        with scanning(self.checkout, is_quick=True) as (records, observer, _):
            turn = records.turns("conversation = ?", conversation)[-1]
            step = calls.announce(records, turn, conversation, call, observer.now)
            calls.begin(records, observer, step)
        yield
        with scanning(self.checkout, is_quick=True) as (records, observer, _):
            duration = int(seconds * 1e9)
            calls.end(
                records, observer, call.id, calls.Outcome(step.announced + duration, duration, 0)
            )

    def run_turn(self, script, is_visible=False):
        """Unless it is visible, its text tells nothing, as with ./script.sh."""
        with self.turn(script if is_visible else "") as number:
            self.shell(script)
        return number

    def files(self):
        """Those of the last turn, each with its kind and labels."""
        return {
            file.path: file.kind + " outside" * file.is_outside + " unsaved" * (not file.is_saved)
            for file in self.history.turns()[-1].files
        }

    def restore(self, number, *paths, **options):
        return self.history.restore(self.history.plan_restore(number, paths, **options))
