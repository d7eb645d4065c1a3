"""One version of a file in a diff: its lines as text, and what can be told from them."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence

from cltree.core.diff import split_lines
from cltree.core.text import BOM, TextFile
from cltree.viewer.lines import LineIndex
from cltree.viewer.source import encoding_label
from cltree.viewer.syntax import Syntax

_LOCK_FILE = re.compile(
    r".*\.(lock|lockfile)|.*[-.]lock\.(json|ya?ml|hcl)|npm-shrinkwrap\.json|go(\.work)?\.sum"
    r"|pylock(\..+)?\.toml|Package\.resolved"
)
_GENERATED_FILE = re.compile(r".*(\.min\.(js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb\.go)")
_GENERATED_NOTE = re.compile(
    r"^\W+(@generated\b|.{0,80}\b((?i:generated)\b.{0,120}DO NOT EDIT|automatically @generated))",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"((export|default|pub(\(\w+\))?|async|unsafe|abstract|final|public|private|protected|static"
    r"|internal|override|local|data|sealed)\s+)*"
    r"((def|class|function\*?|func|fn|fun|impl|trait|struct|enum|interface|module|sub)[ <]"
    r"|(const|let|var) \w+.*(=>|function\b)"
    r"|(?!(if|else|for|while|switch|catch|return|do|try|match|with|await|new|case)\b)"
    r"\w[\w<>\[\]:*&,~ ]*\([^;]*\{$)"
)
_SECTION = {"Markdown": r"#{1,6} ", "TOML": r"\[", "INI": r"\["}
_FARTHEST_DEFINITION = 2000
_LONGEST_DEFINITION = 200


class Side:
    def __init__(self, path: str, file: TextFile, raw: Sequence[bytes]) -> None:
        self._name = os.path.basename(path)
        self.encoding, self.has_mark = encoding_label(file) or "UTF-8", bool(file.mark)
        self.lines = split_lines(file.text)
        if len(self.lines) != len(raw):  # A line feed's byte can be part of a wider character.
            decode = codecs.getincrementaldecoder(file.encoding)("replace").decode
            self.lines = [decode(line).lstrip(BOM).replace("\n", "") + "\n" for line in raw]
        self.index = LineIndex(file.text)
        self.syntax = Syntax(path, LineIndex("".join(self.lines)))
        self._functions: dict[int, str] = {}

    def made_by_program(self) -> str:
        """What kind of file it is, if nobody would read it line by line."""
        if _LOCK_FILE.fullmatch(self._name):
            return "Lock file"
        head = "".join(line[:300] for line in self.lines[:5])
        is_generated = _GENERATED_FILE.fullmatch(self._name) or _GENERATED_NOTE.search(head)
        return "Generated file" if is_generated else ""

    def function_at(self, line: int) -> str:
        """The line that opens the function, class or section that this one is in."""
        if line not in self._functions:
            self._functions[line] = self._find_function(line).rstrip("{:( ").expandtabs(1)
        return self._functions[line]

    def _find_function(self, line: int) -> str:
        section = _SECTION.get(self.syntax.language)
        following = (text for text in self.lines[line : line + 50] if text.strip())
        depth = _indent(next(following, ""))
        for at in range(line - 1, max(line - _FARTHEST_DEFINITION, -1), -1):
            whole = self.lines[at][:_LONGEST_DEFINITION]
            text = whole.strip()
            if section:
                is_found = bool(re.match(section, whole))
            elif not text or _indent(whole) >= depth:
                continue
            elif text == "{" or text[0] == ")":  # What it belongs to starts further up.
                depth = _indent(whole) + 1
                continue
            else:
                is_found = bool(_DEFINITION.match(text))
            first = next(iter(self.syntax.spans(at)), (0, 0, ""))
            if first[2] in ("comment", "string") and first[0] <= _indent(whole):
                continue
            if is_found:
                return text
            if not section and not (depth := _indent(whole)):
                return text  # As in git: the last line that is not indented.
        return ""


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
