"""Extracted facts as topics, each in several forms from a bare count to the full list."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cltree.context.handoff.fact_items import Fact, fact_items
from cltree.core.wording import printable

# A lower number gets room first.
RELATIONS, ENTRY_POINTS, ROUTES, PARTS, OTHER = range(5)
_NOT_AN_AREA = re.compile(r"api|v\d+|[{\[:<*].*")
_FEWER = (3, 6, 12, 25, 50, 100, 200)
_LINKS = ("depends_on", "selects", "routes_to", "uses")


class Topic(NamedTuple):
    priority: int
    partial: list[str]
    """Shortest first, from the count alone."""
    complete: list[str]
    """Shortest first. The first leaves nothing out that the topic is for; the rest add detail."""


@lru_cache(maxsize=32)
def topics_in(text: str) -> list[Topic]:
    sections: dict[str, list[Fact]] = defaultdict(list)
    for item in fact_items(text):
        sections[item.section].append(item.fact)
    return [
        topic
        for section, facts in sections.items()
        for topic in _SUMMARISERS.get(section, _names)(section, facts)
    ]


def _relations(_: str, facts: list[Fact]) -> Iterator[Topic]:
    """A relation is named once, from the side that holds the key."""
    keyed = Counter((_text(it, "model"), _text(it, "to")) for it in facts if "keys" in it)
    unkeyed = Counter((_text(it, "model"), _text(it, "to")) for it in facts if "keys" not in it)
    fields: dict[str, list[tuple[str, str]]] = defaultdict(list)
    links: Counter[str] = Counter()
    for it in facts:
        model, other = _text(it, "model"), _text(it, "to")
        if "keys" in it or unkeyed[model, other] > keyed[other, model]:
            mark = {"many": "[]", "optional": "?"}.get(_text(it, "count"), "")
            fields[model].append((_text(it, "field"), other + mark))
            links.update((model, other))
    brief = {
        model: f"{model} -> {', '.join(dict.fromkeys(to for _, to in own))}"
        for model, own in fields.items()
    }
    full = (
        f"{model} -> {', '.join(f'{to} ({name})' for name, to in own)}"
        for model, own in fields.items()
    )
    title = "Relations between models"
    complete = [_listed(title, brief.values()), _listed(title, full)]
    yield Topic(RELATIONS, _partial(title, "models", brief, links), complete)


def _routes(_: str, facts: list[Fact]) -> Iterator[Topic]:
    pages = [it for it in facts if it.get("kind") == "page"]
    others = [it for it in facts if it.get("kind") != "page"]
    for title, routes in (("Routes", others), ("Pages", pages)):
        if not routes:
            continue
        areas = _by_area(routes)
        sizes = {area: len(own) for area, own in areas.items()}
        brief = {area: f"{area} ({size})" for area, size in sizes.items()}
        places = {area: _place(own) for area, own in areas.items()}
        # In the code's order, one a line: two branches then meet here only where their code does.
        full = (
            f"{area}{places[area]}" + "".join(f"\n  - {_route(it)}" for it in own)
            for area, own in areas.items()
        )
        counts = f"{title} by area"
        complete = [
            _listed(counts, brief.values(), apart=True),
            _listed(counts, (brief[area] + places[area] for area in areas), apart=True),
            _listed(title, full),
        ]
        partial = _partial(counts, "areas", brief, sizes, f"{title}: {len(routes):,}")
        yield Topic(ROUTES, partial, complete)


def _by_area(routes: list[Fact]) -> dict[str, list[Fact]]:
    paths = [_text(it, "path").strip("/").split("/") for it in routes]
    # A prefix that every route has, with more after it, tells none apart.
    shared = len(posixpath.commonprefix([path[:-1] for path in paths]))
    areas: dict[str, list[Fact]] = defaultdict(list)
    for route, path in zip(routes, paths, strict=True):
        ends = [n for n, part in enumerate(path) if not _NOT_AN_AREA.fullmatch(part)]
        end = next((n for n in ends if n >= shared), ends[-1] if ends else 0)
        areas["/" + "/".join(path[: end + 1])].append(route)
    if shared and len(areas) > max(len(routes) // 2, 1):  # The prefix was the area.
        return {"/" + "/".join(paths[0][:shared]): routes}
    return dict(sorted(areas.items()))


def _route(route: Fact) -> str:
    return f"{_text(route, 'method') or _text(route, 'methods')} {_text(route, 'path')}".strip()


def _place(facts: list[Fact]) -> str:
    sources = {_text(it, "source") for it in facts}
    shared = "/".join(posixpath.commonprefix([source.split("/") for source in sources]))
    return f" in {shared}{'/' * (len(sources) > 1)}" if shared else ""


def _parts(section: str, facts: list[Fact]) -> Iterator[Topic]:
    """Compose services and workspace members. A port or a script makes one an entry point."""
    title = "Packages" if section == "members" else "Services"
    merged: dict[str, Fact] = defaultdict(dict)
    for it in facts:  # An override file names a service again.
        merged[_text(it, "name")] = it | merged[_text(it, "name")]
    doors = {name: it for name, it in merged.items() if "ports" in it or "scripts" in it}
    yield from _entry_points(
        {name: _with(name, it, "ports", "scripts") for name, it in doors.items()}
    )
    brief = {name: _with(name, it, "depends_on") for name, it in merged.items()}
    keys = ("path", "image", "build", "depends_on")
    full = (_with(name, it, *keys) for name, it in merged.items())
    needed = Counter(name for it in merged.values() for name in _texts(it, "depends_on"))
    complete = [_listed(title, brief.values()), _listed(title, full)]
    yield Topic(PARTS, _partial(title, title.lower(), brief, needed), complete)


def _resources(_: str, facts: list[Fact]) -> Iterator[Topic]:
    named = [(f"{_text(it, 'kind')}/{_text(it, 'name')}", it) for it in facts]
    doors = [(name, it) for name, it in named if "hosts" in it or "routes_to" in it]
    yield from _entry_points({name: _with(name, it, "hosts", "routes_to") for name, it in doors})
    kinds = Counter(_text(it, "kind") for it in facts)
    brief = {kind: f"{kind} ({count})" for kind, count in sorted(kinds.items())}
    title = "Resources by kind"
    complete = [
        _listed(title, brief.values(), apart=True),
        _listed("Resources", dict.fromkeys(_with(name, it, *_LINKS) for name, it in named)),
    ]
    partial = _partial(title, "kinds", brief, kinds, f"Resources: {len(facts):,}")
    yield Topic(PARTS, partial, complete)


def _entry_points(lines: dict[str, str]) -> Iterator[Topic]:
    if lines:
        title = "Entry points"
        yield Topic(ENTRY_POINTS, _partial(title, "", lines, {}), [_listed(title, lines.values())])


def _names(section: str, facts: list[Fact]) -> Iterator[Topic]:
    title = section.replace("_", " ").capitalize()
    names = dict.fromkeys(_text(it, "name") or _text(it, next(iter(it), "")) for it in facts)
    priority = PARTS if section == "models" else OTHER
    yield Topic(priority, [f"\n{title}: {len(facts):,}\n"], [_listed(title, names)])


def _partial(
    title: str, unit: str, lines: dict[str, str], weights: Mapping[str, int], count: str = ""
) -> list[str]:
    """The weightiest lines. Those of equal weight stay or go together, so no name decides."""
    forms = ["\n" + (count or f"{title}: {len(lines):,} {unit}".strip()) + "\n"]
    ranked = sorted((weights.get(name, 0) for name in lines), reverse=True)
    for limit in sorted({ranked[most] for most in _FEWER if most < len(ranked)}, reverse=True):
        if kept := [line for name, line in lines.items() if weights.get(name, 0) > limit]:
            forms.append(_listed(title, [*kept, f"and {len(lines) - len(kept):,} more {unit}"]))
    return forms


def _listed(title: str, lines: Iterable[str], *, apart: bool = False) -> str:
    """Git merges changes to two lines only if another lies between, so counts stand apart."""
    return f"\n{title}:\n" + ("\n" * apart).join(f"- {line}\n" for line in lines)


def _with(name: str, fact: Fact, *keys: str) -> str:
    details = [f"{key.replace('_', ' ')} {_text(fact, key)}" for key in keys if key in fact]
    return f"{name}: {'; '.join(details)}" if details else name


def _texts(fact: Fact, key: str) -> Sequence[str]:
    value = fact.get(key, [])
    return [printable(str(each)) for each in (value if isinstance(value, list) else [value])]


def _text(fact: Fact, key: str) -> str:
    value = fact.get(key)
    return printable(value) if isinstance(value, str) else ", ".join(_texts(fact, key))


_SUMMARISERS: dict[str, Callable[[str, list[Fact]], Iterator[Topic]]] = {
    "relations": _relations,
    "routes": _routes,
    "services": _parts,
    "members": _parts,
    "resources": _resources,
}
