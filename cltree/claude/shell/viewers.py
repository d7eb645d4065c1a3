"""What cat, head, sed and their like print. Each raises `Unknowable` for an option it lacks."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Callable

from cltree.claude.shell.budget import Budget, Unknowable
from cltree.claude.shell.file_programs import AWK_OPTIONS, SED_OPTIONS
from cltree.claude.shell.lines import Inputs, Line, rejoin, require
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.patterns import Dialect, matcher
from cltree.claude.shell.searchers import search

_Test = Callable[[int, Line], bool]
_REGEX = r"/(?:\\.|[^\\/])++/"
_ADDRESS = rf"\d+|\$|{_REGEX}I?"
_SED_COMMAND = rf"(?:({_ADDRESS})(?:\s*,\s*({_ADDRESS}|\+\d+))?)?\s*(!?)\s*([pdq]|\{{[pq;\s]*\}})"
_AWK_ACTION = (
    r'print(?:\s*\$0|\s+(F?NR)\s*(,|"[^"\\]*"|"\\t")\s*\$0)?'
    r'|printf\s*"%(\d*)d([^%"]*)%s\\n"\s*,\s*(F?NR)\s*,\s*\$0'
)
_COMPARISONS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}


def _concatenate(names: list[str], inputs: Inputs) -> list[Line]:
    return [line for name in names or ["-"] for line in inputs.lines_of(name)]


def _records(names: list[str], inputs: Inputs) -> list[Line]:
    return [line.ended() for line in _concatenate(names, inputs)]


def _cat(words: list[str], inputs: Inputs) -> list[Line]:
    arguments = Arguments(words)
    require(arguments.has_only("-n --number -b -s -u"))
    lines = _concatenate(arguments.operands, inputs)
    if arguments.has("-s"):
        pairs = itertools.pairwise([Line(""), *rejoin(lines)])
        lines = [line for before, line in pairs if not before.text == line.text == "\n"]
    if not arguments.has("-n --number -b"):
        return lines
    numbers, skips_empty = itertools.count(1), arguments.has("-b")
    return [
        line if skips_empty and line.text == "\n" else line.prefixed(f"{next(numbers):6}\t")
        for line in rejoin(lines)
    ]


def _nl(words: list[str], inputs: Inputs) -> list[Line]:
    valued = "-b --body-numbering -w -s -v -n"
    arguments = Arguments(words, valued)
    require(arguments.has_only(valued))
    width, separator = int(arguments.last("-w", "6")), arguments.last("-s", "\t")
    require(width < 100 and len(separator) < 100)
    style = {"ln": "<", "rz": "0"}.get(arguments.last("-n"), ">")
    numbers = itertools.count(int(arguments.last("-v", "1")))
    skips_empty = arguments.last("-b --body-numbering") != "a"
    return [
        line.prefixed(" " * (width + len(separator)))
        if skips_empty and line.text == "\n"
        else line.prefixed(f"{next(numbers):{style}{width}}{separator}")
        for line in _records(arguments.operands, inputs)
    ]


def _bat(words: list[str], inputs: Inputs) -> list[Line]:
    """Into a pipe it prints as cat does."""
    arguments = Arguments(words, "-r --line-range -l --language --style --paging --color")
    spans = [span.split(":") for span in arguments.values("-r --line-range")] or [["", ""]]
    return [
        line
        for name in arguments.operands or ["-"]
        for at, line in enumerate(inputs.lines_of(name), 1)
        if any(int(span[0] or 1) <= at <= int(span[-1] or at) for span in spans)
    ]


def _pager(words: list[str], inputs: Inputs) -> list[Line]:
    return _concatenate(Arguments(words).operands, inputs)


def _tee(words: list[str], inputs: Inputs) -> list[Line]:
    return inputs.lines_of("-")


def _tac(words: list[str], inputs: Inputs) -> list[Line]:
    arguments = Arguments(words)
    require(not arguments.options)
    return [line for name in arguments.operands or ["-"] for line in inputs.lines_of(name)[::-1]]


def _head_or_tail(words: list[str], inputs: Inputs, *, is_head: bool) -> list[Line]:
    if words and re.fullmatch(r"-\d+" if is_head else r"[-+]\d+", words[0]):
        words = ["-n", words[0].removeprefix("-"), *words[1:]]
    arguments = Arguments(words, "-n --lines -c --bytes")
    require(arguments.has_only("-n --lines -c --bytes -q --quiet -v --verbose"))
    amount = arguments.last("-n --lines -c --bytes", "10")
    count = abs(int(amount))
    if is_head:
        part = slice(-count or None if amount.startswith("-") else count)
    elif amount.startswith("+"):
        part = slice(max(0, count - 1), None)
    else:
        part = slice(-count, None) if count else slice(0)
    names = arguments.operands or ["-"]
    is_quiet = len(names) == 1 or arguments.has("-q --quiet")
    has_titles = arguments.has("-v --verbose") or not is_quiet
    printed: list[Line] = []
    for name in names:
        if has_titles:
            printed += [Line("\n")] * bool(printed) + [Line(f"==> {name} <==\n")]
        lines = inputs.lines_of(name)
        printed += _slice_bytes(lines, part) if arguments.has("-c --bytes") else lines[part]
    return printed


def _slice_bytes(lines: list[Line], part: slice) -> list[Line]:
    start, stop, _ = part.indices(sum(len(line.text.encode()) for line in lines))
    kept, at = [], 0
    for line in lines:
        whole = line.text.encode()
        if piece := whole[max(0, start - at) : max(0, stop - at)]:
            kept.append(line if piece == whole else Line(piece.decode(errors="replace")))
        at += len(whole)
    return kept


def _pattern_test(address: str, dialect: Dialect, budget: Budget) -> _Test:
    pattern = address.removesuffix("I")[1:-1].replace(r"\/", "/")
    around = "(?i){}" if address.endswith("I") else "{}"
    matches = matcher([pattern], dialect, budget, around=around)
    return lambda _, line: matches(line)


def _sed_selection(
    first: str | None, last: str | None, lines: list[Line], dialect: Dialect, budget: Budget
) -> set[int]:
    def matching(address: str) -> list[int]:
        if not address.startswith("/"):
            return [len(lines) if address == "$" else int(address)]
        test = _pattern_test(address, dialect, budget)
        return [at for at, line in enumerate(lines, 1) if test(at, line)]

    starts = matching(first) if first else range(1, len(lines) + 1)
    if not last:
        return set(starts)
    selected: set[int] = set()
    ends, end = iter(matching(last)), -1
    for start in starts:
        if start <= end:
            continue
        if last.startswith("+"):
            end = start + int(last)
        elif last.startswith("/"):
            end = next((at for at in ends if at > start), len(lines))
        else:
            end = max(start, *matching(last))
        selected.update(range(start, min(end, len(lines)) + 1))
    return selected


def _sed(words: list[str], inputs: Inputs) -> list[Line]:
    arguments = Arguments(words, SED_OPTIONS)
    require(arguments.has_only("-n --quiet --silent -e --expression -E -r"))
    scripts, names = arguments.values("-e --expression"), arguments.operands
    if not scripts:
        scripts, names = names[:1], names[1:]
    source = _concatenate(names, inputs)
    lines = [line.ended() for line in source[:-1]] + source[-1:]
    dialect: Dialect = "extended" if arguments.has("-E -r") else "basic"
    script = ";".join(scripts)
    commands: list[tuple[set[int], bool, str]] = []
    while script := script.lstrip("; \n"):
        if not (match := re.match(_SED_COMMAND, script)):
            raise Unknowable
        inputs.budget.spend(1 + len(lines) // 100)
        first, last, negated, actions = match.groups()
        # A range does not see the lines that an earlier command deleted.
        require(not last or all(action != "d" for *_, action in commands))
        selected = _sed_selection(first, last, lines, dialect, inputs.budget)
        commands += [(selected, bool(negated), action) for action in re.findall("[pdq]", actions)]
        script = script[match.end() :]
    inputs.budget.spend(len(commands) * len(lines) // 100)
    printed: list[Line] = []
    prints_all = not arguments.has("-n --quiet --silent")
    for at, line in enumerate(lines, 1):
        due = "".join(action for chosen, negated, action in commands if (at in chosen) != negated)
        ending = due.lstrip("p")[:1]
        printed += [line] * (len(due) - len(due.lstrip("p")) + (prints_all and ending != "d"))
        if ending == "q":
            break
    return [line.ended() for line in printed[:-1]] + printed[-1:]


def _awk_test(condition: str, budget: Budget) -> _Test:
    condition = condition.strip()
    if re.fullmatch(_REGEX, condition):
        return _pattern_test(condition, "extended", budget)
    joint, combine = ("||", any) if "||" in condition else ("&&", all)
    if joint in condition:
        parts = [_awk_test(part, budget) for part in condition.split(joint)]
        return lambda at, line: combine(part(at, line) for part in parts)
    if condition in ("", "1"):
        return lambda at, line: True
    if not (match := re.fullmatch(r"F?NR\s*([=!]=|[<>]=?)\s*(\d+)", condition)):
        raise Unknowable
    compare, number = _COMPARISONS[match[1]], int(match[2])
    return lambda at, line: bool(compare(at, number))


def _awk(words: list[str], inputs: Inputs) -> list[Line]:
    arguments = Arguments(words, AWK_OPTIONS, in_order=True)
    require(arguments.has_only("-F") and arguments.operands)
    program, *names = arguments.operands
    require(len(program) < 1000 and (len(names) < 2 or "FNR" not in program))
    condition = rf"((?:{_REGEX}|[^{{,/])*+)"
    rule = rf"{condition}(?:,{condition})?(?:\{{\s*(?:{_AWK_ACTION})[\s;]*\}})?\s*"
    if not program.strip() or not (match := re.fullmatch(rule, program)):
        raise Unknowable
    first, last, numbered, separator, width, gap, formatted = match.groups("")
    starts, ends = _awk_test(first, inputs.budget), _awk_test(last, inputs.budget)
    gap = (" " if separator == "," else separator[1:-1] or gap).replace(r"\t", "\t")
    require(len(width) < 3)
    printed, is_inside = [], False
    for at, line in enumerate(_records(names, inputs), 1):
        inputs.budget.spend(0)
        if is_inside or starts(at, line):
            printed.append(line.prefixed(f"{at:{width}}{gap}") if numbered or formatted else line)
            is_inside = not ends(at, line)
    return printed


VIEWERS: dict[str, Callable[[list[str], Inputs], list[Line]]] = {
    **dict.fromkeys(["awk", "gawk", "mawk"], _awk),
    **dict.fromkeys(["bat", "batcat"], _bat),
    **dict.fromkeys(["less", "more"], _pager),
    **dict.fromkeys(["sed", "gsed"], _sed),
    "cat": _cat,
    "egrep": lambda words, inputs: search("grep", ["-E", *words], inputs),
    "fgrep": lambda words, inputs: search("grep", ["-F", *words], inputs),
    "git": lambda words, inputs: search("git", words, inputs),
    "grep": lambda words, inputs: search("grep", words, inputs),
    "head": lambda words, inputs: _head_or_tail(words, inputs, is_head=True),
    "nl": _nl,
    "rg": lambda words, inputs: search("rg", words, inputs),
    "tac": _tac,
    "tail": lambda words, inputs: _head_or_tail(words, inputs, is_head=False),
    "tee": _tee,
}
