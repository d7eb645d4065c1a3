"""Prisma models, enums and relations. Defaults and the datasource's URL are never copied."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from cltree.context.facts.scope import Fact, Facts, ScopeFiles, Unparsable, as_prefix, fact

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//.*|/\*[\s\S]*?(?:\*/|\Z)')
_OPENING = re.compile(r"(model|view|type|enum|datasource|generator)\s+(\w+)\s*\{(\s*\})?")
_FIELD = re.compile(r"(\w+)\s+(\w+)(?:\([^)]*\))?(\[\]|\?)?(.*)")


class _Block(NamedTuple):
    keyword: str
    name: str
    lines: list[str]


def extract(scope: ScopeFiles) -> Facts:
    schema = scope.path_param("schema_path", "prisma/schema.prisma")
    folder = as_prefix(posixpath.dirname(schema) if schema.endswith(".prisma") else schema)
    paths = [path for path in scope.paths("prisma") if not scope.is_aside(path)]
    # Elsewhere there may be a copy, beside a generated client.
    paths = [path for path in scope.paths("prisma") if path.startswith(folder)] or paths
    blocks = [(path, block) for path in paths for block in scope.parse(path, _blocks) or ()]
    models = {block.name for _, block in blocks if block.keyword in ("model", "view")}
    facts: Facts = {"datasources": [], "models": [], "relations": [], "enums": []}
    for path, (keyword, name, lines) in blocks:
        if keyword == "datasource":
            provider = re.search(r'^provider\s*=\s*"(\w+)"', "\n".join(lines), re.MULTILINE)
            facts["datasources"].append(fact(provider=provider and provider[1], source=path))
        elif keyword == "enum":
            values = [line.split()[0] for line in lines if not line.startswith("@")]
            facts["enums"].append(fact(name=name, values=values, source=path))
        elif keyword in ("model", "view"):
            fields = [found for line in lines if (found := _FIELD.match(line))]
            columns = {it[1]: it[2] + (it[3] or "") for it in fields if it[2] not in models}
            facts["models"].append(fact(name=name, fields=columns, source=path))
            facts["relations"] += _relations(name, [it for it in fields if it[2] in models], path)
    return facts


def _relations(model: str, fields: list[re.Match[str]], path: str) -> Iterator[Fact]:
    for field in fields:
        keys = re.search(r"\bfields\s*:\s*\[([^\]]*)\]", field[4])
        yield fact(
            model=model,
            field=field[1],
            to=field[2],
            count={"[]": "many", "?": "optional"}.get(field[3], "one"),
            keys=keys and re.findall(r"\w+", keys[1]),
            source=path,
        )


def _blocks(text: str) -> list[_Block]:
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    blocks: list[_Block] = []
    opened_at = 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        opening = _OPENING.fullmatch(line)
        if opening and not opened_at:
            blocks.append(_Block(opening[1], opening[2], []))
            opened_at = 0 if opening[3] else number
        elif opening:
            break
        elif line and not opened_at:
            raise Unparsable(line=number)
        elif line == "}":
            opened_at = 0
        elif line:
            blocks[-1].lines.append(line)
    if opened_at:
        raise Unparsable("a block is never closed", opened_at)
    return blocks
