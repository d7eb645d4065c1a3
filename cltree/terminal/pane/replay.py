"""``cltree replay``: the final screen of a recording, as text."""

from __future__ import annotations

import argparse
import re

from cltree.commands.arguments import CommandParser
from cltree.core.errors import CltreeError
from cltree.terminal.emulator import SMALLEST_WIDTH
from cltree.terminal.emulator.terminal import Terminal

LARGEST_SIDE = 2000


def build_parser() -> CommandParser:
    parser = CommandParser(
        "cltree replay", "Print the final screen of a recording, one line a row."
    )
    parser.add_argument(
        "--size", type=_size, required=True, metavar="COLSxROWS", help="the pane's size"
    )
    parser.add_argument("file", metavar="FILE", help="from --record, or - for standard input")
    return parser


def main(arguments: list[str]) -> int:
    options = build_parser().parse_args(arguments)
    columns, rows = options.size
    terminal = Terminal(columns, rows, scrollback=0)
    try:
        with open(0 if options.file == "-" else options.file, "rb") as recording:
            while data := recording.read(1 << 17):
                terminal.feed(data)
                terminal.take_messages()
    except OSError as error:
        raise CltreeError(f"cannot read {options.file}: {error.strerror}") from None
    try:
        with open(1, "wb", closefd=False) as output:
            output.write("".join(f"{line}\n" for line in terminal.display()).encode())
    except BrokenPipeError:  # A reader such as head has seen enough.
        pass
    except OSError as error:
        raise CltreeError(f"cannot write the screen: {error.strerror}") from None
    return 0


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch("([0-9]{1,4})[xX]([0-9]{1,4})", text):
        columns, rows = int(match[1]), int(match[2])
        if SMALLEST_WIDTH <= columns <= LARGEST_SIDE and 1 <= rows <= LARGEST_SIDE:
            return columns, rows
    raise argparse.ArgumentTypeError(
        f"must be like 80x24, from {SMALLEST_WIDTH}x1 to {LARGEST_SIDE}x{LARGEST_SIDE}, not {text}"
    )
