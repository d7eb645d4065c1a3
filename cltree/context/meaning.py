"""What a text says, apart from how a formatter, an editor or git has laid it out."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import ScalarEvent

from cltree.context.text import plain

if TYPE_CHECKING:
    from markdown_it.token import Token

# The parsers are slow. Past this, only line ends and trailing space count as layout.
LARGEST_PARSED = 500_000
_CODE = frozenset(
    {"js", "jsx", "mjs", "cjs", "javascript", "ts", "tsx", "mts", "cts", "typescript"}
    | {"jsonc", "json5", "css", "scss", "less", "graphql", "gql", "html", "vue"}
)
_FRONT_MATTER = re.compile(r"\A---\n(.*?)^---\n", re.DOTALL | re.MULTILINE)
_NOT_A_STRING = re.compile(r"[-+.\d].*|true|false|null|~|", re.IGNORECASE)
_WRAP_IN_CJK = re.compile("(?<=[\u2e80-\u9fff\uff00-\uffef]) (?=[\u2e80-\u9fff\uff00-\uffef])")


def is_same(path: str, one: str, other: str) -> bool:
    return plain(one) == plain(other) or meaning(path, one) == meaning(path, other)


@lru_cache(maxsize=16)
def meaning(path: str, text: str) -> str:
    """One spelling for all layouts of the text. The path's suffix names its language."""
    return text if "\0" in text else _meaning(path.rpartition(".")[2].lower(), plain(text))


def tokens(text: str) -> list[str]:
    """Words and marks, without the choice of quotes or a comma before a closing bracket."""
    text = re.sub(r",(?=\s*[])}])", "", plain(text))
    return re.findall(r"\w+|\S", re.sub(r"""(?:\\?["'])+""", '"', text))


def _meaning(language: str, text: str) -> str:
    text = "\n".join(line.rstrip(" \t") for line in text.split("\n")).strip("\n") + "\n"
    if len(text) > LARGEST_PARSED:
        return text
    try:
        if language in ("md", "markdown", "mdc"):
            return json.dumps(list(_markdown(text)))
        if language in ("yaml", "yml"):
            return json.dumps(list(_yaml(text)))
        if language == "json":
            return json.dumps(json.loads(text, object_pairs_hook=_pairs))
    except (YAMLError, ValueError, RecursionError):
        pass  # It is no such document, so its characters are all there is to compare.
    if language in _CODE or language == "json":
        text = re.sub(r"\((\w+)\)(?=\s*=>)", r" \1 ", text.replace(";", " "))
        return " ".join(tokens(text))
    return text


def _pairs(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A repeated key is somebody's text too."""
    return {"object": sorted(pairs, key=lambda pair: pair[0])}


def _yaml(text: str) -> Iterator[object]:
    """From events, so that no alias is expanded."""
    outside, position = [], 0
    for event in YAML(typ="safe", pure=True).parse(text):
        yield type(event).__name__, getattr(event, "anchor", None), str(getattr(event, "tag", ""))
        if isinstance(event, ScalarEvent):
            yield event.value, not event.style and bool(_NOT_A_STRING.fullmatch(event.value))
            start = event.start_mark.index
            if event.style in ("|", ">"):  # A comment may follow the indicator.
                start = text.index("\n", start)
            outside.append(text[position:start])
            position = event.end_mark.index
    yield re.findall(r"#.*", "\n".join([*outside, text[position:]]))


def _markdown(text: str) -> Iterator[object]:
    from markdown_it import MarkdownIt  # Slow to import, and most texts are equal as they are.

    if head := _FRONT_MATTER.match(text):
        yield _meaning("yaml", head[1])
        text = text[head.end() :]
    found: dict[str, dict[str, dict[str, str]]] = {}
    for token in MarkdownIt().enable(["table", "strikethrough"]).parse(text, found):
        if token.type == "inline":
            yield _WRAP_IN_CJK.sub("", " ".join("".join(_inline(token)).split()))
        elif token.type in ("fence", "code_block"):
            yield token.info.strip(), _meaning(token.info.strip().partition(" ")[0], token.content)
        elif token.content.startswith("<!--\n") and token.content.rstrip().endswith("\n-->"):
            # CLAUDE.md's rules are copied into such a comment, and a formatter reaches only one.
            yield list(_markdown(token.content.rstrip()[4:-3]))
        else:
            yield token.type, token.tag, token.attrs, token.content.split()
    yield {name: (it["href"], it["title"]) for name, it in found.get("references", {}).items()}


def _inline(parent: Token) -> Iterator[str]:
    for token in parent.children or ():
        if token.type in ("text", "text_special"):
            yield token.content
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        else:
            yield f"\0{token.type}{token.attrs}{token.content}\0"
