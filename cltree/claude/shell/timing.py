"""When in a command line each write comes. What changes at another time is not its work."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from cltree.claude.shell.model import ALL_ALONG, BETWEEN, FIRST, LAST
from cltree.claude.shell.writes import Writes

_WAITING = ("sleep", "wait", "curl", "wget")
Write = tuple[str, tuple[str, ...]]


def timing_of(programs: Sequence[Writes]) -> Iterator[tuple[Write, str, bool]]:
    """Each write, when it comes, and whether its program runs in any case."""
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
            # Only some of these files will change, so a change among them says little.
            is_vague = program.is_formatter or os.path.isdir(write[0])
            if writer < last:
                when = BETWEEN if writer >= first and not is_vague else FIRST
            elif (is_output and (writer == last or is_piped)) or not (slow or program.is_formatter):
                when = ALL_ALONG
            else:
                when = LAST if is_vague or writer > last else BETWEEN
            yield write, when, command.runs is True


def _may_take_long(program: Writes) -> bool:
    name, *rest = program.command.words
    if name == "tail":
        return any(word.startswith(("-f", "-F", "--follow")) for word in rest)
    return program.may_write_more or name in _WAITING or "fetch" in program.git
