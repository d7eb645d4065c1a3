"""``cltree read``: print a file, and remember that this agent has seen it."""

from __future__ import annotations

import os

from cltree.claude.guard.checks import Refusal, check_exists, inspect
from cltree.claude.guard.editing import read_file, with_line_feeds
from cltree.claude.guard.guarded_file import (
    SIZE_LIMIT_BYTES,
    GuardedFile,
    file_parser,
    print_bytes,
    print_json,
    run,
)
from cltree.commands.arguments import CommandParser
from cltree.core.text import TextFile
from cltree.core.wording import printable, printable_line


def build_parser() -> CommandParser:
    description = "Print a file as UTF-8, so that it may then be edited or overwritten."
    return file_parser("read", description)


def main(arguments: list[str]) -> int:
    flags = build_parser().parse_args(arguments)

    def read(file: GuardedFile) -> Refusal | None:
        if refusal := check_exists(inspect(file.checkout.root, file.path, None)):
            return refusal
        data = read_file(file.path, SIZE_LIMIT_BYTES)
        content = TextFile(data)
        if flags.json:
            file.note_read(data)  # First, so that a failure is the only object printed.
            print_json(0, f"Read {printable(flags.file)}.", content=content.text)
        else:
            print_bytes(_output(content, data))
            file.note_read(data)  # Last, since output that was cut off is no read.
        return None

    return run(flags, read, done="")


def _output(content: TextFile, data: bytes) -> bytes:
    if os.isatty(1):
        return "\n".join(map(printable_line, with_line_feeds(content.text).split("\n"))).encode()
    return data if content.is_binary else content.text.encode(errors="surrogateescape")
