"""One command in the settings of lefthook, which rewrites any line put in its hooks."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from cltree.context.text import from_utf8, to_utf8
from cltree.context.yaml_file import parse_yaml
from cltree.core.errors import CltreeError
from cltree.core.text import BOM
from cltree.core.wording import printable

_NAMES = [
    f"{stem}.{suffix}"
    for suffix in ("yml", "yaml", "json", "jsonc", "toml")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
]
_PARENTS = ("pre-commit", "commands")
_ADDED = " # added by cltree"
_END = r"(?>\r\n?|\n)"


def find_config(top: Path) -> Path | None:
    return next((top / name for name in _NAMES if (top / name).is_file()), None)


def with_command(config: Path, command: str) -> bytes:
    """Adds lines and changes none, so that comments and layout stay."""
    refusal = printable(
        f"cannot add to {config.name}; add a pre-commit command that runs: {command}"
    )
    if config.suffix not in (".yml", ".yaml"):
        raise CltreeError(refusal)
    original = from_utf8(config.read_bytes())
    text = original.removeprefix(BOM)
    end = first[0] if (first := re.search(_END, text)) else "\n"
    expected = node = parse_yaml(text, config) or {}
    lines, at, indent = text.splitlines(keepends=True), 0, ""

    def insert(line: str) -> None:
        if at and not lines[at - 1].endswith(("\r", "\n")):
            lines[at - 1] += end
        lines.insert(at, indent + line + end)

    for key in _PARENTS:
        if not isinstance(node, dict):
            raise CltreeError(refusal)
        pattern = re.compile(rf"{indent}[\"']?{key}[\"']?:")
        found = [n for n in range(at, len(lines)) if key in node and pattern.match(lines[n])]
        if not found:
            at = at or len(lines)
            insert(f"{key}:{_ADDED}")
        at = (found[0] if found else at) + 1
        child = next(filter(None, map(re.compile(r"( *)[^#\s]").match, lines[at:])), None)
        indent = child[1] if child and len(child[1]) > len(indent) else indent + "  "
        node[key] = node = node.get(key) or {}
    if not isinstance(node, dict):
        raise CltreeError(refusal)
    name = next(name for n in range(len(node) + 1) if (name := f"cltree{n or ''}") not in node)
    node[name] = {"run": command}
    insert(f"{name}: {{ run: {json.dumps(command, ensure_ascii=False)} }}")
    if _parsed("".join(lines), config) != expected:
        raise CltreeError(refusal)
    return to_utf8(BOM * original.startswith(BOM) + "".join(lines))


def without_command(config: Path, command: str) -> bytes | None:
    """None if it is not there."""
    run = re.escape(json.dumps(command, ensure_ascii=False))
    entry = rf"(?<=[\r\n]) *cltree\d*:\s*(?:\{{\s*run: {run},?\s*\}}|run: {run}) *(?:{_END}|\Z)"
    text, count = re.subn(entry, "", from_utf8(config.read_bytes()))
    for key in reversed(_PARENTS):
        child = rf"(?: *(?:#[^\r\n]*)?{_END})*\1 +[^#\s]"
        text = re.sub(rf"(?<! )( *){key}:{_ADDED}{_END}(?!{child})", "", text)
    return to_utf8(text) if count else None


def _parsed(text: str, config: Path) -> Any:
    try:
        return parse_yaml(text, config)
    except CltreeError:
        return None
