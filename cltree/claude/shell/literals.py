"""Text that the model spelled out in the command, and the files that it went to."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from typing import NamedTuple

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.script import TERMINAL, Command, Stream
from cltree.claude.shell.words import UNKNOWN, decode_escapes


class Chunk(NamedTuple):
    """Text added to the end of a file."""

    position: int
    """That of its command in the list."""
    text: str
    truncates: bool = False


def printed_text(words: list[str], budget: Budget) -> str:
    """What a command with no input prints."""
    name, *rest = words
    if name in (":", "true", "false"):
        return ""
    if name == "echo":
        flags = ""
        while rest and re.fullmatch("-[neE]+", rest[0]):
            flags += rest.pop(0)
        text = decode_escapes(" ".join(rest)) if "e" in flags else " ".join(rest)
        return text if "n" in flags else f"{text}\n"
    if name != "printf" or not (rest := rest[rest[:1] == ["--"] :]) or rest[0] == "-v":
        return UNKNOWN
    pieces, values = re.split(r"(%.?)", rest[0]), rest[:0:-1]
    printed = []
    while True:
        budget.spend(len(pieces) + len(rest[0]) // 64)
        for piece in pieces:
            if piece in ("%s", "%d"):
                printed.append(values.pop() if values else "")
            elif piece.startswith("%"):
                printed.append("%" if piece == "%%" else UNKNOWN)
            else:
                printed.append(decode_escapes(piece, also="'\""))
        if not values or not {"%s", "%d"} & set(pieces):
            return "".join(printed)


def chunks_of(commands: list[Command], budget: Budget) -> dict[str, list[Chunk]]:
    """What redirections and tee put in each file, by its real path."""
    chunks: dict[str, list[Chunk]] = defaultdict(list)
    pipes: dict[Stream, str] = {}

    def add(path: str, chunk: Chunk) -> None:
        if UNKNOWN not in path:
            chunks[os.path.realpath(path)].append(chunk)

    for position, command in enumerate(commands):
        name, *rest = command.words
        if command.runs is False:
            continue
        if command.opens:
            add(command.opens.path, Chunk(position, "", truncates=not command.opens.appends))
            continue
        if name == "tee" or (name == "cat" and rest in ([], ["-"])):
            given = command.stdin.text
            text = pipes.pop(command.stdin, UNKNOWN) if given is None else given
        else:
            text = printed_text(command.words, budget)
        budget.spend(1 + len(text) // 256)
        if name == "tee":
            arguments = Arguments(rest)
            for word in arguments.operands:
                add(command.path(word), Chunk(position, text, not arguments.has("-a --append")))
        if command.stdout.path:
            add(command.stdout.path, Chunk(position, text))
        elif command.stdout is not TERMINAL:
            pipes[command.stdout] = pipes.get(command.stdout, "") + text
    return chunks
