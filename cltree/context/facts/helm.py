"""A Helm template as plain YAML, with a mark wherever only helm could tell the text."""

from __future__ import annotations

import re
from typing import Any

from cltree.context.facts.documents import yaml_documents
from cltree.context.facts.scope import UNKNOWN, Unparsable

# Private-use letters, which YAML takes for plain text anywhere.
_OUTPUT, _OPEN, _ELSE, _END, _DEFINE, _SILENT = _MARKS = "\ue000\ue001\ue002\ue003\ue004\ue005"
_KEYWORDS = {"if": _OPEN, "range": _OPEN, "with": _OPEN, "block": _OPEN}
_KEYWORDS |= {"else": _ELSE, "end": _END, "define": _DEFINE, "fail": _SILENT}
_ACTION = re.compile(
    r"""\{\{-?\s*+(/\*.*?(?:\*/|\Z))?+((?:"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|(?!\}\}).)*+)(\}\})?""",
    re.DOTALL,
)
_ANY_MARKS = re.compile(f"[{_MARKS}]+")
_CONTROLLED = re.compile(f"[{_OPEN}{_ELSE}{_END}].*")
_KEY = re.compile(r"( *+(?:- +)*+)[^\s#][^:]*+:(?:\s+(.*))?$")


def chart_documents(text: str) -> list[Any]:
    """Both sides of a condition are read, and a value on which they differ is unknown."""
    marked = _ACTION.sub(_mark, text)
    found: list[Any] = []
    for part in re.split(r"(?m)^---(?=\s|$).*", "\n".join(_lines(marked))):
        try:
            documents = yaml_documents(part, repeated=_either)
        except Unparsable:
            # The sides of a condition need not make YAML together.
            documents = [_outline(part)]
        found += map(_with_unknowns, documents)
    return found


def _mark(action: re.Match[str]) -> str:
    if not action[3]:
        raise Unparsable("a {{ is never closed", action.string.count("\n", 0, action.start()) + 1)
    if action[1] or re.match(r"\$\w+\s*:?=", action[2]):
        return _SILENT
    return _KEYWORDS.get(re.split(r"\W", action[2], maxsplit=1)[0], _OUTPUT)


def _lines(marked: str) -> list[str]:
    lines: list[str] = []
    blocks: list[str] = []
    definitions, has_output = 0, False
    for line in marked.splitlines():
        was_defining = definitions
        for mark in "".join(_ANY_MARKS.findall(line)):
            if mark in (_OPEN, _DEFINE):
                blocks.append(mark)
                definitions += mark == _DEFINE
            elif mark == _END and blocks:
                definitions -= blocks.pop() == _DEFINE
        if was_defining or _DEFINE in line or line.lstrip().startswith("#"):
            continue
        if not _ANY_MARKS.sub("", line).strip():
            has_output |= _OUTPUT in line
            continue
        line = _CONTROLLED.sub(_OUTPUT, line.replace(_SILENT, "").rstrip())
        if has_output and lines:
            _note_output(lines, line)
        lines.append(line)
        has_output = False
    if has_output and lines:
        _note_output(lines, "")
    return lines


def _note_output(lines: list[str], following: str) -> None:
    """An action alone on its line gives the value of the key above, or more keys beside it."""
    if not (above := _KEY.match(lines[-1])) or (above[2] or "").startswith(("|", ">")):
        return
    indent, next_indent = len(above[1]), len(following) - len(following.lstrip())
    if above[2]:
        lines.append(f"{' ' * indent}{_OUTPUT}: {_OUTPUT}")
    elif next_indent >= indent and following.lstrip().startswith("- "):
        lines.append(f"{' ' * next_indent}- {_OUTPUT}")
    elif next_indent > indent:
        lines.append(f"{' ' * next_indent}{_OUTPUT}: {_OUTPUT}")
    else:
        lines[-1] += f" {_OUTPUT}"


def _either(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        first.update({k: _either(first.get(k, it), it) for k, it in second.items()})
        return first
    return first if first == second else _OUTPUT


def _outline(part: str) -> dict[str, Any]:
    kinds = set(re.findall(r"(?m)^kind:\s*[\"']?([^\s\"']+)", part))
    if not kinds:
        raise Unparsable("it is not YAML, even without its template actions")
    return {"kind": kinds.pop() if len(kinds) == 1 else _OUTPUT, "metadata": {"name": _OUTPUT}}


def _with_unknowns(data: Any) -> Any:
    if isinstance(data, dict):
        return {_with_unknowns(key): _with_unknowns(it) for key, it in data.items()}
    if isinstance(data, list):
        return [_with_unknowns(it) for it in data]
    return _ANY_MARKS.sub(UNKNOWN, data) if isinstance(data, str) else data
