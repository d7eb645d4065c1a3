"""``cltree write``: create a file, or replace one that this agent has read."""

from __future__ import annotations

from cltree.claude.guard.checks import Refusal, Target, check_write
from cltree.claude.guard.editing import rewritten
from cltree.claude.guard.guarded_file import SIZE_LIMIT_BYTES, GuardedFile, file_parser, run
from cltree.commands.arguments import CommandParser
from cltree.core.errors import CltreeError
from cltree.core.text import TextFile
from cltree.core.wording import format_size


def build_parser() -> CommandParser:
    description = "Write standard input to a new file, or one that was read and has not changed."
    parser = file_parser("write", description)
    parser.add_argument("--allow-empty", action="store_true", help="let no input empty the file")
    return parser


def main(arguments: list[str]) -> int:
    flags = build_parser().parse_args(arguments)
    return run(flags, lambda file: _write(file, flags.allow_empty), done="Wrote")


def _write(file: GuardedFile, allows_empty: bool) -> Refusal | None:
    data = _standard_input()  # Before the ledger is locked: the pipe may begin with cltree read.

    def change(target: Target, old: TextFile | None) -> bytes | Refusal:
        if refusal := check_write(target):
            return refusal
        if old and old.text and not (data or allows_empty):  # As when a filter in the pipe fails.
            raise CltreeError(f"there is no input; to empty {target.name}, add --allow-empty")
        return rewritten(old, data) if old else data

    return file.change(change)


def _standard_input() -> bytes:
    try:
        with open(0, "rb", closefd=False) as source:
            data = source.read(SIZE_LIMIT_BYTES + 1)
    except OSError as error:
        raise CltreeError(f"cannot read standard input: {error.strerror}") from None
    if len(data) > SIZE_LIMIT_BYTES:
        raise CltreeError(f"standard input is over {format_size(SIZE_LIMIT_BYTES)}")
    return data
