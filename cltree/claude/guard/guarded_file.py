"""What ``cltree read``, ``edit`` and ``write`` share: their flags, their steps and their report."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable

from cltree.claude.guard.checks import Refusal, Target, inspect
from cltree.claude.guard.editing import read_file
from cltree.claude.guard.policy import Policy
from cltree.claude.ledger.fingerprints import LARGEST_HASHED
from cltree.claude.ledger.reads import Reads
from cltree.commands.arguments import CommandParser
from cltree.core.atomic_write import write_atomically
from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.text import TextFile
from cltree.core.wording import printable, tell
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project

JSON_VERSION = 1
SIZE_LIMIT_BYTES = 100_000_000
_CONVERSATION = "commands"

# Given the facts and the old content, if there is any, gives the new bytes or refuses.
Rewrite = Callable[[Target, TextFile | None], bytes | Refusal]


def file_parser(command: str, description: str) -> CommandParser:
    parser = CommandParser(f"cltree {command}", description)
    add = parser.add_argument
    add("file", metavar="FILE", help="the file, from the current folder")
    add("-p", "--path", metavar="DIR", help="the project (default: the one around this folder)")
    add("--agent", default="", metavar="NAME", help="keep this agent's reads apart from others'")
    add("--json", action="store_true", help="print one JSON object with ok, code and message")
    return parser


class GuardedFile:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.checkout = Checkout(find_project(flags.path))
        self.path = os.path.join(os.getcwd(), flags.file)  # abspath would misread "link/..".
        self._agent = printable(flags.agent)
        if os.path.basename(self.path) in ("", os.curdir, os.pardir):
            raise CltreeError(f"{self.path} names a folder, not a file")

    def note_read(self, data: bytes) -> None:
        with self.checkout.database(writes=True) as ledger:
            # The ledger knows a large file by its stat, so would miss a change during the read.
            if len(data) > LARGEST_HASHED and read_file(self.path, SIZE_LIMIT_BYTES) != data:
                raise CltreeError(f"{self.path} changed while it was read; read it again")
            self._reads(ledger).note_read(self.path, data)

    def change(self, change: Rewrite) -> Refusal | None:
        protected_by = self._protecting_pattern()
        is_written = False
        try:
            # One transaction, so that of two agents with the same read only the first writes.
            with self.checkout.database(writes=True) as ledger:
                reads = self._reads(ledger)
                target, old = inspect(self.checkout.root, self.path, protected_by), None
                if target.kind == "file" and protected_by is None:
                    old = TextFile(read_file(self.path, SIZE_LIMIT_BYTES))
                    target.text, target.knowledge = old.text, reads.knowledge(self.path)
                outcome = change(target, old)
                if isinstance(outcome, Refusal):
                    return outcome
                write_atomically(self.path, outcome)
                is_written = True
                reads.note_read(self.path, outcome)
        except CltreeError as error:
            if not is_written:
                raise
            tell(f"the file was written, but must be read again: {error}")
        return None

    def _protecting_pattern(self) -> str | None:
        """A command has nobody to ask, so it stops where the hook would ask."""
        protection = Policy(self.checkout.root).protection(self.path)
        if protection.doubts and not protection.pattern:
            raise CltreeError(f"{protection.doubts[0]}; leave this change to the user")
        for warning in protection.warnings[:1]:
            tell(warning)
        return protection.pattern

    def _reads(self, ledger: Database) -> Reads:
        return Reads(ledger, _CONVERSATION, self._agent)


def run(flags: argparse.Namespace, act: Callable[[GuardedFile], Refusal | None], done: str) -> int:
    """Act and report. A failure that is not one of the guard's refusals has no code."""
    try:
        refusal = act(GuardedFile(flags))
    except CltreeError as error:
        if not flags.json:
            raise
        print_json(None, printable(str(error)))
        return error.exit_status
    if refusal and flags.json:
        print_json(refusal.code, refusal.message)
    elif refusal:
        tell(f"{refusal.message} (code {refusal.code})")
    elif flags.json and done:
        print_json(0, f"{done} {printable(flags.file)}.")
    return 1 if refusal else 0


def print_json(code: int | None, message: str, **more: str) -> None:
    import json

    report = {"version": JSON_VERSION, "ok": code == 0, "code": code, "message": message, **more}
    print_bytes(f"{json.dumps(report)}\n".encode())


def print_bytes(data: bytes) -> None:
    try:
        with open(1, "wb", closefd=False) as output:
            output.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(f"cannot write to standard output: {error.strerror}") from None
