"""What a project says it is for: its manifest's description, and its README's first prose."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from cltree.context.facts.documents import text_at
from cltree.context.overview.folder import Folder
from cltree.core.secrets import mask_tokens
from cltree.core.wording import printable

_READMES = ("README.md", "README.markdown", "README.rst", "README.txt", "README", "README.adoc")
_README_CHARACTERS = 12_000
_LONGEST = 400
_FEWEST_LETTERS = 10
_OTHER_SUBJECT = re.compile(
    r"\W*(install|usage|getting started|quick ?start|set ?up|requirements|prerequisites|licen[cs]e"
    r"|contribut|develop|build|test|example|change)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\W*(\[!|(note|warning|important|copyright)\b)", re.IGNORECASE)
_GENERATED = re.compile(r"<!--\s*cltree:region.*?(/cltree:region\s*-->|\Z)", re.DOTALL)
_HTML_NOISE = re.compile(r"<!--.*?(-->|\Z)|<(h\d|script|style|table)\b.*?(</\2>|\Z)", re.DOTALL)
_HTML_LINK = re.compile(r"<a\b.*?(</a>|\Z)", re.DOTALL)
_RST_TITLE = re.compile(r"^(?:([=~^*#+-])\1{2,}\n)?(.+)\n([=~^*#+-])\3{2,}$", re.MULTILINE)


def purpose_of(folder: Folder) -> list[str]:
    """Each is one line of plain text."""
    described, told = _one_line(_description(folder)), _one_line(_first_prose(folder))
    if described.lower().rstrip(".") in told.lower():
        described = ""
    return [line for line in (described, told) if line]


def _description(folder: Folder) -> str:
    python, cargo = folder.toml("pyproject.toml"), folder.toml("Cargo.toml")
    found = (
        text_at(python, "project", "description").replace("Add your description here", ""),
        text_at(python, "tool", "poetry", "description"),
        text_at(cargo, "package", "description"),
        text_at(folder.json("composer.json"), "description"),
        text_at(folder.json("package.json"), "description"),
    )
    return next(filter(None, found), "")


def _first_prose(folder: Folder) -> str:
    text = _GENERATED.sub("", folder.text(*_READMES))[:_README_CHARACTERS]
    text = re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.DOTALL)
    if not folder.has(*_READMES[:2]):
        text = _as_markdown(text)
    for whole, unlinked in _paragraphs(text):
        letters = re.findall(r"[^\W\d_]", unlinked)
        if len(letters) >= _FEWEST_LETTERS and not _ASIDE.match(whole):
            return whole
    return ""


def _as_markdown(text: str) -> str:
    """Enough of reStructuredText and AsciiDoc to find the first paragraph."""
    text = re.sub(r"^(\.\. |:[\w-]+:|image:|\||=+ ).*(\n[ \t]+.*)*", "", text, flags=re.MULTILINE)
    text = re.sub(r"`([^`<]+?)(?:\s<[^`>]*>)?`__?", r"\1", text)
    return _RST_TITLE.sub(r"## \2", text)


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Each as text, and without its links: a row of badges or of links has little else."""
    from markdown_it import MarkdownIt  # Slow to import, and many commands draft nothing.

    tokens = MarkdownIt().enable("table").parse(text)
    headings = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        opened = before.type if before else ""
        if token.type == "html_block":
            block = _HTML_NOISE.sub("", token.content)
            yield _without_tags(block), _without_tags(_HTML_LINK.sub("", block))
        elif opened == "heading_open":
            headings += 1
            if headings > 1 and _OTHER_SUBJECT.match(token.content):
                return
        elif opened == "paragraph_open" and token.level <= 2:  # Not in a list.
            whole, unlinked, in_link = "", "", False
            for child in token.children or ():
                if child.type in ("link_open", "link_close"):
                    in_link = child.type == "link_open"
                elif child.type == "html_inline" and re.match(r"</?a\b", child.content):
                    in_link = child.content[1] != "/"
                elif child.type in ("text", "code_inline", "softbreak", "hardbreak"):
                    piece = " " if child.type.endswith("break") else child.content
                    whole, unlinked = whole + piece, unlinked + piece * (not in_link)
            # A badge whose address is defined past what was read stays as it was typed.
            if not whole.lstrip().startswith(("[![", "![")):
                yield whole, unlinked


def _without_tags(block: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", " ", block))


def _one_line(text: str) -> str:
    line = mask_tokens(" ".join(text.split()))
    if len(line) > _LONGEST:
        sentences, stop, _ = line[:_LONGEST].rpartition(". ")
        line = sentences + "." if stop else line[:_LONGEST] + "…"
    return printable(line)
