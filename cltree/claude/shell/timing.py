"""When in a command line each write comes. What changes at another time is not its work."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from cltree.claude.shell.model import ALL_ALONG, BETWEEN, FIRST, LAST, THROUGHOUT, Timing
from cltree.claude.shell.writes import Writes

_WAITING = ("sleep", "wait", "curl", "wget", "find", "du")
_SLOW_OPTIONS = {"tail": r"-[fF]|--follow", "grep": r"-\w*[rR]|--recursive"}
_INSTANT_TOOLS = ("ruff", "gofmt", "gofumpt", "shfmt", "biome")


def timing_of(
    programs: Sequence[Writes], places: Mapping[tuple[str, tuple[str, ...]], int]
) -> Iterator[Timing]:
    slow = [place for place, program in enumerate(programs) if _may_take_long(program)]
    first, last = (slow[0], slow[-1]) if slow else (len(programs), -1)
    output = programs[last].command.stdout if slow else None
    slow_fillers = {programs[place].command.stdout: place for place in slow}
    writer = len(programs) - 1
    for place, program in reversed([*enumerate(programs)]):
        command = program.command
        # A redirection is opened first, and filled by the programs that follow.
        writer = slow_fillers.get(command.opens, writer) if command.opens else place
        is_output = command.opens or command.words[0] == "tee"
        is_piped = programs[writer].command.stdin is output
        for write in program.paths:
            is_vague = program.is_optional or os.path.isdir(write[0])
            if writer < last:
                when = BETWEEN if writer >= first and not is_vague else FIRST
            elif program.is_formatter and slow in ([], [writer]):
                when = THROUGHOUT
            elif not slow or (is_output and (writer == last or is_piped)):
                when = ALL_ALONG
            else:
                when = LAST if is_vague or writer > last else BETWEEN
            facts = program.is_optional, command.runs is True, command.decides
            yield Timing(places[write], when, *facts)


def _may_take_long(program: Writes) -> bool:
    name, *rest = program.command.words
    if name in _SLOW_OPTIONS:
        return any(re.match(_SLOW_OPTIONS[name], word) for word in rest)
    if program.is_formatter and name not in _INSTANT_TOOLS:
        return True
    return program.may_write_more or name in _WAITING or "fetch" in program.git
