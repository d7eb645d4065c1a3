"""What grep, rg and git grep print."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.git_commands import GIT_OPTIONS
from cltree.claude.shell.lines import Inputs, Line, require
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.patterns import Dialect, matcher

_AFTER = "-A --after-context"
_BEFORE = "-B --before-context"
_VALUED = f"""{_AFTER} {_BEFORE} -C --context -e --regexp -m --max-count --include --exclude
    --exclude-dir --glob --iglob --type --type-not --sort --max-depth"""
_FLAGS = """-n --line-number -i --ignore-case -v --invert-match -w --word-regexp -x --line-regexp
    -F --fixed-strings -P --perl-regexp -H --with-filename --no-filename -s -a --text --color
    --colour --no-color --no-messages --line-buffered --no-heading"""
_GREP_FLAGS = "-E --extended-regexp -G -r -R --recursive -h -I --untracked --no-index"
_RG_FLAGS = "-N --no-line-number -S --smart-case -u --hidden --no-ignore -L --follow -I"


def search(program: str, words: list[str], inputs: Inputs) -> list[Line]:
    base = ""
    if program == "git":
        general = Arguments(words, GIT_OPTIONS, in_order=True)
        require(general.operands[:1] == ["grep"] and general.has_only("-C --no-pager"))
        base, words = os.path.join("", *general.values("-C")), general.operands[1:]
    is_rg = program == "rg"
    valued = f"{_VALUED} -g -t -T" if is_rg else _VALUED
    arguments = Arguments([re.sub(r"^-(?=\d+$)", "-C", word) for word in words], valued)
    require(arguments.has_only(f"{valued} {_FLAGS} {_RG_FLAGS if is_rg else _GREP_FLAGS}"))
    patterns, names = arguments.values("-e --regexp"), arguments.operands
    if not patterns:
        patterns, names = names[:1], names[1:]
    require(patterns)
    matches = _matcher(patterns, arguments, is_rg, inputs.budget)

    has_folder = any(os.path.isdir(os.path.join(inputs.cwd, name)) for name in names)
    if is_rg:
        descends = has_folder or not (names or inputs.is_piped)
    else:
        descends = program == "git" or (
            arguments.has("-r -R --recursive") and (has_folder or not names)
        )
    hides_names = arguments.has("--no-filename -I" if is_rg else "--no-filename -h")
    has_names = not hides_names and (
        descends or len(names) > 1 or arguments.has("-H --with-filename")
    )
    if descends or (is_rg and has_names):
        # Which files are searched, and in what order, only the output tells.
        require(has_names)
        roots = [] if program == "git" else names
        names = _named_in_output(roots, os.path.join(inputs.cwd, base), inputs)

    is_numbered = arguments.has("-n --line-number") and not arguments.has("-N --no-line-number")
    has_context = arguments.has(f"{_AFTER} {_BEFORE} -C --context")
    printed: list[Line] = []
    for name in names if names or has_names else ["-"]:
        lines = inputs.lines_of(os.path.join(base, name))
        previous = -2
        for at, mark in _selection(lines, matches, arguments):
            if has_context and printed and at != previous + 1:
                printed.append(Line("--\n"))
            prefix = f"{name}{mark}" * has_names + f"{at + 1}{mark}" * is_numbered
            printed.append(lines[at].ended().prefixed(prefix))
            previous = at
    return printed


def _matcher(
    patterns: list[str], arguments: Arguments, is_rg: bool, budget: Budget
) -> Callable[[Line], bool]:
    dialect: Dialect = "basic"
    if arguments.has("-F --fixed-strings"):
        dialect = "fixed"
    elif is_rg or arguments.has("-P --perl-regexp"):
        dialect = "perl"
    elif arguments.has("-E --extended-regexp"):
        dialect = "extended"
    around = "{}"
    if arguments.has("-x --line-regexp"):
        around = "^(?:{})$"
    elif arguments.has("-w --word-regexp"):
        around = r"(?<!\w)(?:{})(?!\w)"
    is_smart = arguments.has("-S --smart-case") and "".join(patterns).islower()
    if is_smart or arguments.has("-i --ignore-case"):
        around = f"(?i){around}"
    matches = matcher("\n".join(patterns).split("\n"), dialect, budget, around=around)
    return (lambda line: not matches(line)) if arguments.has("-v --invert-match") else matches


def _selection(
    lines: list[Line], matches: Callable[[Line], bool], arguments: Arguments
) -> list[tuple[int, str]]:
    """Each line's index, with the mark that tells a match from context."""
    context = arguments.last("-C --context", "0")
    before, after = int(arguments.last(_BEFORE, context)), int(arguments.last(_AFTER, context))
    found = [at for at, line in enumerate(lines) if matches(line)]
    marks: dict[int, str] = {}
    reached = 0
    for at in found[: int(arguments.last("-m --max-count", str(len(found))))]:
        start, reached = max(reached, at - before), min(len(lines), at + after + 1)
        marks.update(dict.fromkeys(range(start, reached), "-"))
        marks[at] = ":"
    return sorted(marks.items())


def _named_in_output(roots: list[str], cwd: str, inputs: Inputs) -> list[str]:
    folders = tuple(os.path.join(root, "") for root in roots)
    starts = re.findall(r"(?m)^[^:\n]++(?=:)", inputs.output)
    inputs.budget.spend(len(starts))
    return [
        name
        for name in dict.fromkeys(starts)
        if (not roots or name in roots or name.startswith(folders))
        and os.path.isfile(os.path.join(cwd, name))
    ]
