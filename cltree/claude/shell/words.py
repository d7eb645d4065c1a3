"""Expansion of words: quotes, variables, braces, the tilde and globs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from tree_sitter import Node

from cltree.claude.shell.budget import Budget, Unknowable
from cltree.claude.shell.syntax import Syntax

UNKNOWN = "\0"
"""Stands in a word for text that only running the command would tell."""
_FIELD_BREAK = "\1"
_ESCAPES = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))


def decode_escapes(text: str, also: str = "") -> str:
    """As ``printf`` does. `also` holds the characters that a backslash merely quotes."""
    known = _ESCAPES | {character: character for character in also}
    return re.sub(r"(?s)\\(.)", lambda match: known.get(match[1], UNKNOWN), text)


def _quote(text: str) -> str:
    return re.sub(r"[\\*?\[\]{},~]", r"\\\g<0>", text)


def _unquote(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern


class Expander:
    """Until the last step a word is a pattern, in which a backslash marks what was quoted."""

    def __init__(
        self,
        syntax: Syntax,
        variables: dict[str, str],
        budget: Budget,
        on_unknown: Callable[[Node], None],
    ) -> None:
        self._syntax = syntax
        self._variables = variables
        self._budget = budget
        self._on_unknown = on_unknown

    def fields(self, nodes: list[Node]) -> list[str]:
        fields: list[str] = []
        for word in self._syntax.group(nodes):
            pattern = "".join(self._pattern(node, splits=True) for node in word)
            for choice in self._braces(pattern):
                parts = self._tilde(choice).split(_FIELD_BREAK)
                for part in filter(None, parts) if len(parts) > 1 else parts:
                    fields += self._glob(part)
        return fields

    def value(self, node: Node) -> str:
        return _unquote(self._tilde(self._pattern(node, splits=False)))

    def double_quoted(self, text: str, escapable: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[1]:
                return "" if match[1] == "\n" else match[1] if match[1] in escapable else match[0]
            return self._variable(match[0])

        return re.sub(r"(?s)\\(.)|\$[A-Za-z_]\w*|\$\{\w+\}|\$[\w({\[@*#?$!-]|`", replace, text)

    def _variable(self, expansion: str) -> str:
        match = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", expansion)
        value = self._variables.get(match[1] or match[2], UNKNOWN) if match else UNKNOWN
        self._budget.spend(1 + len(value) // 64)
        return value

    def _pattern(self, node: Node, *, splits: bool) -> str:
        self._budget.spend()
        text = self._syntax.text(node)
        match node.type:
            case "word" | "number" | "brace_expression" | "==" | "=~" if not node.named_children:
                if "\n" in (joined := text.replace("\\\n", "")):
                    raise Unknowable
                return joined
            case "brace_expression":
                return text
            case "raw_string":
                return _quote(text[1:-1])
            case "ansi_c_string":
                return _quote(decode_escapes(text[2:-1], also="'\""))
            case "string":
                self._on_unknown(node)
                return _quote(self.double_quoted(text[1:-1], '$`"\\'))
            case "concatenation" | "command_name":
                return "".join(self._pattern(child, splits=splits) for child in node.children)
            case "simple_expansion" | "expansion":
                self._on_unknown(node)
                value = self._variable(text)
                if not splits:
                    return _quote(value)
                if "IFS" in self._variables or re.search(r"[\\{~]", value):
                    return UNKNOWN
                return re.sub(r"[ \t\n]+", _FIELD_BREAK, value) or UNKNOWN
        self._on_unknown(node)
        return UNKNOWN

    def _tilde(self, pattern: str) -> str:
        if not pattern.startswith("~"):
            return pattern
        user, slash, rest = pattern.partition("/")
        return _quote(self._variable("$HOME") if user == "~" else UNKNOWN) + slash + rest

    def _braces(self, pattern: str) -> list[str]:
        self._budget.spend(1 + len(pattern) // 256)
        if "{" not in pattern:
            return [pattern]
        for match in re.finditer(r"(?s)\\.|\{((?:\\.|[^\\{}])*+)\}", pattern):
            inside = match[1] or ""
            if ends := re.fullmatch(r"([1-9]\d{0,8}|0)\.\.([1-9]\d{0,8}|0)", inside):
                first, last = int(ends[1]), int(ends[2])
                self._budget.spend(abs(last - first))
                step = 1 if first <= last else -1
                choices = [str(number) for number in range(first, last + step, step)]
            else:
                choices = re.findall(r"(?s)((?:\\.|[^\\,])*+),", f"{inside},")
            before, after = pattern[: match.start()], pattern[match.end() :]
            if len(choices) > 1 and "{" not in before:
                return [word for one in choices for word in self._braces(before + one + after)]
            if len(choices) > 1 or ".." in inside:
                return [UNKNOWN]
        return [pattern]

    def _glob(self, pattern: str) -> list[str]:
        if UNKNOWN in pattern or not _has_wildcard(pattern):
            return [_unquote(pattern)]
        cwd = "/" if pattern.startswith("/") else self._variables["PWD"]
        # What ** matches depends on the shell and its options.
        if UNKNOWN in cwd or "**" in pattern or "[:" in pattern:
            return [UNKNOWN]
        found = [""]
        for index, part in enumerate(pattern.split("/")):
            folders = [f"{path}/" if index else "" for path in found]
            found = [
                folder + name
                for folder in folders
                for name in self._matches(os.path.join(cwd, folder), part)
            ]
        found = [path for path in found if os.path.lexists(os.path.join(cwd, path))]
        return sorted(found) or [_unquote(pattern)]

    def _matches(self, folder: str, part: str) -> list[str]:
        if not _has_wildcard(part):
            return [_unquote(part)]
        if len(part) > 255:
            raise Unknowable
        wanted = _unquote(re.sub(r"\\([*?\[])", r"[\1]", part.replace("[^", "[!")))
        names = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._budget.spend()
                    is_hidden = entry.name.startswith(".") and not wanted.startswith(".")
                    if not is_hidden and fnmatchcase(entry.name, wanted):
                        names.append(entry.name)
        except OSError:
            return []
        return names


def _has_wildcard(pattern: str) -> bool:
    bare = re.sub(r"(?s)\\.", "", pattern)
    return "*" in bare or "?" in bare or "]" in bare.partition("[")[2]
