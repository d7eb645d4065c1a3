"""The graph's own lines. A version 1 draft also holds a copy of facts, which nothing updates."""

from __future__ import annotations

import re
from pathlib import Path

from cltree.context.handoff.fact_items import Item, fact_items
from cltree.core.git import GitError, GitMissingError, run_git
from cltree.core.text import decode_unicode

SYSTEM_GRAPH = "system_graph.yaml"
_HEADER = "# Drafted once by cltree. It is yours now: correct it and add to it.\n"
_SIGNS_OF_A_DRAFT = ("Drafted once by cltree", "Where this file and the code disagree")
_NEWER_VERSION = re.compile(r"^version:\W*[2-9]", re.MULTILINE)
_COMPOSE = r"(.*/)?(docker-)?compose([.-][^/]*)?\.ya?ml"
_SCRIPT = r".*\.[cm]?[jt]sx?"
_RESOURCE = r"\w+/\S+"
# Each form that was drafted: the section, then a pattern for every key.
_DRAFTED = [
    *(
        ("entities", {"name": name, "kind": kind, "source": source})
        for name, kind, source in (
            (r"\w+", "model", r".*\.prisma"),
            (r"\S+", "service", _COMPOSE),
            (r"\S+", "package", r"(.*/)?pyproject\.toml"),
            (_RESOURCE, "resource", r".*\.ya?ml"),
            ("/.*", "fastapi-api", r".*\.py"),
            ("/.*", "nestjs-api|nextjs-api|page", rf"{_SCRIPT}|.*\.mdx?"),
        )
    ),
    *(
        ("relationships", {"from": end, "kind": kind, "to": end, "source": source, **more})
        for end, kind, source, more in (
            (r"\w+", "has_many|has_one|belongs_to", r".*\.prisma", {"through": r"\w+"}),
            (r"\S+", "depends_on", rf"{_COMPOSE}|(.*/)?pyproject\.toml", {}),
            (_RESOURCE, "selects|routes_to|uses", r".*\.ya?ml", {}),
        )
    ),
]
_EMPTY_SECTION = re.compile(r"^(entities|relationships): *\n(?=\n*(\w|\Z))", re.MULTILINE)


def own_lines(root: Path, text: str, delivered: str) -> str:
    """`delivered` is a text composed earlier, whose graph holds only people's lines."""
    if _NEWER_VERSION.search(text) or not any(sign in text for sign in _SIGNS_OF_A_DRAFT):
        return text.removeprefix(_HEADER)
    text = text.removeprefix(_HEADER)
    drafted = [item for item in fact_items(text) if _looks_drafted(item, text)]
    # A person's line can have a drafted form too. The first commit tells them apart, and what
    # was delivered keeps that knowledge for a clone that lacks the history.
    first = _identities(_first_committed(root)) if drafted else set()
    known = _identities(delivered)
    pieces, position = [], 0
    for item in drafted:
        if _identity(item) not in known and (not first or _identity(item) in first):
            pieces.append(text[position : item.start])
            position = item.end
    return _EMPTY_SECTION.sub("", "".join([*pieces, text[position:]]))


def _looks_drafted(item: Item, text: str) -> bool:
    line_above = text[text.rfind("\n", 0, max(item.start - 1, 0)) + 1 : item.start]
    return not line_above.lstrip().startswith("#") and any(
        section == item.section
        and form.keys() == item.fact.keys()
        and all(
            isinstance(value, str) and re.fullmatch(form[key], value, re.IGNORECASE)
            for key, value in item.fact.items()
        )
        for section, form in _DRAFTED
    )


def _first_committed(root: Path) -> str:
    options = ("-1", "--diff-filter=A", "--no-show-signature", "--format=%H")
    try:
        commit = run_git(root, "log", *options, "--", SYSTEM_GRAPH).decode().strip()
        data = run_git(root, "cat-file", "blob", f"{commit}:./{SYSTEM_GRAPH}") if commit else b""
    except (GitError, GitMissingError):
        return ""
    return decode_unicode(data, "replace").replace("\r\n", "\n")


def _identities(text: str) -> set[str]:
    return set(map(_identity, fact_items(text)))


def _identity(item: Item) -> str:
    return repr(sorted(item.fact.items()))
