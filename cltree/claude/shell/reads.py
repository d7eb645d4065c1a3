"""Which lines of which files a command showed the model, told after it has run."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from cltree.claude.shell.budget import Budget, Unknowable
from cltree.claude.shell.effects import FAILURES, writes_of
from cltree.claude.shell.lines import Inputs, Line, rejoin, require, split_lines
from cltree.claude.shell.literals import chunks_of, printed_text
from cltree.claude.shell.model import Effects, Shown
from cltree.claude.shell.output import Passage, lines_in
from cltree.claude.shell.script import TERMINAL, Command, Stream, commands_of
from cltree.claude.shell.viewers import VIEWERS
from cltree.claude.shell.words import UNKNOWN

MAX_BYTES = 16 * 1024 * 1024
"""Of all the files that one command names."""
_LINES_A_STEP = 10
_KEEP_CONTENT = (":", "tee", "touch", "chmod", "chown", "chgrp", "mkdir")


def reads_of(
    command: str, cwd: str | os.PathLike[str], output: str, *, succeeded: bool
) -> list[Shown]:
    """`cwd` is where the command started. `output` is the text that reached the model."""
    budget = Budget()
    try:
        commands = commands_of(command, os.path.abspath(cwd), budget, succeeded=succeeded)
        files = _Files(commands, budget)
        replay = _Replay(files, output, budget)
        for position, one in enumerate(commands):
            if one.runs is not False and not one.opens:
                replay.run(position, one)
        numbers: dict[str, set[int]] = {path: set() for path in replay.empty_files}
        for line in lines_in(output, replay.passages, budget):
            for path, number in line.origins:
                numbers.setdefault(path, set()).add(number)
        return [*(files.shown(path, seen) for path, seen in numbers.items()), *files.written()]
    except FAILURES:
        return []


class _Files:
    """The files as they are now, and what the command itself did to them."""

    def __init__(self, commands: list[Command], budget: Budget) -> None:
        self._commands = commands
        self._budget = budget
        self._bytes_left = MAX_BYTES
        self._texts: dict[str, str] = {}
        self._chunks = chunks_of(commands, budget)
        self._rewrites = [
            (position, Effects(writes.paths))
            for position, writes in enumerate(writes_of(commands, budget))
            if writes.paths
            and writes.command.runs is not False
            and writes.command.words[0] not in _KEEP_CONTENT
        ]

    def _text(self, path: str) -> str | None:
        if path not in self._texts:
            # Opening a named pipe or a device could wait for ever.
            if not os.path.isfile(path) or os.path.getsize(path) > self._bytes_left:
                return None
            try:
                with open(path, "rb") as file:
                    content = file.read(self._bytes_left)
            except OSError:
                return None
            self._bytes_left -= len(content)
            self._texts[path] = content.decode(errors="replace")
        return self._texts[path]

    def lines_at(self, position: int, path: str) -> list[Line]:
        """As the command at `position` found them."""
        self._budget.spend(1 + len(self._rewrites) // 16)
        text = self._text(path)
        require(not any(at > position and e.names(path) for at, e in self._rewrites))
        for chunk in reversed(self._chunks.get(path, [])):
            if chunk.position > position and text is not None:
                require(self._commands[chunk.position].runs)
                require(not chunk.truncates and text.endswith(chunk.text))
                text = text.removesuffix(chunk.text)
        if text is None:
            raise Unknowable
        self._budget.spend(text.count("\n") // _LINES_A_STEP)
        lines = split_lines(text, path)
        if lines and not text.endswith("\n") and text != self._texts[path]:
            lines[-1] = Line(lines[-1].text)  # Something was added to that line since.
        return lines

    def shown(self, path: str, numbers: Iterable[int], *, is_written: bool = False) -> Shown:
        text, ordered = self._texts[path], sorted(numbers)
        if len(ordered) == _line_count(text):
            return Shown(path, None, is_written)
        runs = groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0])
        spans = [[number for _, number in run] for _, run in runs]
        return Shown(path, [(span[0], span[-1]) for span in spans], is_written)

    def written(self) -> Iterator[Shown]:
        for path, chunks in self._chunks.items():
            spelled, is_whole = "", False
            for chunk in chunks:
                spelled = chunk.text if chunk.truncates else spelled + chunk.text
                is_whole |= chunk.truncates
            if UNKNOWN in spelled:
                spelled, is_whole = spelled.rpartition(UNKNOWN)[2], False
            text = self._text(path) if spelled or is_whole else None
            if text is None or not text.endswith(spelled) or (is_whole and text != spelled):
                continue
            earlier = text.removesuffix(spelled)
            numbers = range(_line_count(earlier) + 1, _line_count(text) + 1)
            if numbers or is_whole:
                yield self.shown(path, numbers, is_written=True)


def _line_count(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


class _Replay:
    """Works out what each command prints, from the files alone."""

    def __init__(self, files: _Files, output: str, budget: Budget) -> None:
        self.passages: list[Passage] = []
        self.empty_files: list[str] = []
        self._files = files
        self._output = output
        self._budget = budget
        self._pipes: dict[Stream, list[Passage | None]] = defaultdict(list)
        self._is_certain = False

    def run(self, position: int, command: Command) -> None:
        if command.stdout.path:
            return
        self._is_certain = bool(command.runs)
        try:
            lines = self._printed(position, command)
        except FAILURES:
            self._budget.spend()
            self._pipes[command.stdout].append(None)
            return
        if command.stdout is not TERMINAL:
            self._pipes[command.stdout].append(Passage(lines, self._is_certain))
            return
        # Apart, a file that is cut short or out of order does not spoil the others.
        for _, part in groupby(lines, key=lambda line: line.origins and line.origins[0][0]):
            self.passages.append(Passage(list(part), self._is_certain))

    def _printed(self, position: int, command: Command) -> list[Line]:
        name, *rest = command.words
        if name not in VIEWERS:
            text = printed_text(command.words, self._budget)
            require(UNKNOWN not in text)
            return split_lines(text)
        is_piped = bool(command.stdin.path or command.stdin.text) or command.stdin in self._pipes
        lines_of = partial(self._input, position, command)
        require(not any(UNKNOWN in word for word in rest))
        inputs = Inputs(lines_of, command.cwd, is_piped, self._output, self._budget)
        return VIEWERS[name](rest, inputs)

    def _input(self, position: int, command: Command, name: str) -> list[Line]:
        stdin = command.stdin
        if name == "-" and stdin.text is not None:
            return split_lines(stdin.text)
        if name == "-" and not stdin.path:
            passages = self._pipes.pop(stdin, [None])
            require(all(passages))
            self._is_certain &= all(passage.is_certain for passage in passages if passage)
            return rejoin(line for passage in passages if passage for line in passage.lines)
        path = stdin.path if name == "-" else command.path(name)
        require(UNKNOWN not in path)
        path = os.path.realpath(path)
        try:
            lines = self._files.lines_at(position, path)
        except Unknowable:
            # In a pipe the lines of later files would move up. A missing file prints none.
            if command.stdout is not TERMINAL and os.path.isfile(path):
                raise
            return []
        is_viewer = command.words[0] not in ("grep", "egrep", "fgrep", "rg", "git")
        if is_viewer and command.stdout is TERMINAL and command.runs and not os.path.getsize(path):
            self.empty_files.append(path)
        return lines
