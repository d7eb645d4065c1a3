"""One command in the settings of lefthook, which rewrites any line put in its hooks."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from cltree.context.text import from_utf8, plain, with_line_ends_of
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
_ADDED = " # added by cltree\n"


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
    text = plain(original)
    expected = node = parse_yaml(text, config) or {}
    lines, at, indent = (text.removesuffix("\n") + "\n").splitlines(keepends=True), 0, ""
    for key in _PARENTS:
        if not isinstance(node, dict):
            raise CltreeError(refusal)
        pattern = re.compile(rf"{indent}[\"']?{key}[\"']?:")
        found = [n for n in range(at, len(lines)) if key in node and pattern.match(lines[n])]
        if not found:
            at = at or len(lines)
            lines.insert(at, f"{indent}{key}:{_ADDED}")
        at = (found[0] if found else at) + 1
        child = re.search(r"^( *)[^#\s]", "".join(lines[at:]), re.M)
        indent = child[1] if child and len(child[1]) > len(indent) else indent + "  "
        node[key] = node = node.get(key) or {}
    if not isinstance(node, dict):
        raise CltreeError(refusal)
    name = next(name for n in range(len(node) + 1) if (name := f"cltree{n or ''}") not in node)
    node[name] = {"run": command}
    lines.insert(at, f"{indent}{name}: {{ run: {json.dumps(command, ensure_ascii=False)} }}\n")
    if _parsed("".join(lines), config) != expected:
        raise CltreeError(refusal)
    return _like(original, "".join(lines))


def without_command(config: Path, command: str) -> bytes | None:
    """None if it is not there."""
    original = from_utf8(config.read_bytes())
    run = re.escape(json.dumps(command, ensure_ascii=False))
    entry = rf"^ *cltree\d*:\s*(?:\{{\s*run: {run},?\s*\}}|run: {run}) *\n"
    text, count = re.subn(entry, "", plain(original), flags=re.M)
    for key in reversed(_PARENTS):
        childless = rf"^( *){key}:{re.escape(_ADDED)}(?!(?: *(?:#.*)?\n)*\1 +[^#\s])"
        text = re.sub(childless, "", text, flags=re.M)
    return _like(original, text) if count else None


def _parsed(text: str, config: Path) -> Any:
    try:
        return parse_yaml(text, config)
    except CltreeError:
        return None


def _like(original: str, text: str) -> bytes:
    text = BOM * original.startswith(BOM) + with_line_ends_of(original, text)
    return text.encode(errors="surrogateescape")
