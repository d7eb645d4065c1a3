"""The first draft of system_graph.yaml: what the facts show, and questions for the rest."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from cltree.context.facts.extraction import FORMAT_VERSION, Extraction
from cltree.context.facts.scope import Fact, Facts, fact
from cltree.context.facts.yaml_text import yaml_text

_INVARIANTS = (
    "Secrets stay out of the repository and out of context files.",
    "Where this file and the code disagree, the code is right: correct this file.",
)
_QUESTIONS = (
    "What is the project for, and who uses it?",
    "Which rules must hold after every change?",
    "Which outside systems does it depend on?",
)
_STACK_QUESTIONS = {
    "models": "Which part of the system may write each model?",
    "routes": "Which routes are public, and how are the others authorised?",
    "resources": "Which environments are the Kubernetes manifests applied to?",
    "services": "Which Compose services are for development only?",
    "members": "Which packages are published or deployed?",
}
_LINKS = ("depends_on", "selects", "routes_to", "uses")


def draft_system_graph(root: Path, name: str, extraction: Extraction) -> bytes:
    found = sorted(extraction.facts.items())
    sections = {section for _, facts in found for section in facts if facts[section]}
    document = {
        "version": FORMAT_VERSION,
        "name": name or root.name,
        "invariants": list(_INVARIANTS),
        "entities": [it for (id, _), facts in found for it in _entities(id, facts)],
        "relationships": [it for _, facts in found for it in _relationships(facts)],
        "open_questions": [
            *_QUESTIONS,
            *(question for section, question in _STACK_QUESTIONS.items() if section in sections),
        ],
    }
    return yaml_text("Drafted once by cltree. It is yours now: correct it and add to it.", document)


def _entities(stack: str, facts: Facts) -> Iterator[Fact]:
    for section, kind in (("models", "model"), ("services", "service"), ("members", "package")):
        # An override file names a service again.
        for it in {it.get("name"): it for it in facts.get(section, ())}.values():
            yield fact(name=it.get("name"), kind=kind, source=it["source"])
    for it in facts.get("resources", ()):
        yield fact(name=_name(it), kind="resource", source=it["source"])
    # One entity a file: the routes themselves are in the bootstrap file, which stays current.
    routes = [it for it in facts.get("routes", ()) if it.get("kind") != "page"]
    paths: dict[str, list[list[str]]] = {}
    for route in routes:
        paths.setdefault(route["source"], []).append(route["path"].split("/"))
    for source, split in paths.items():
        yield fact(name=_common_path(split), kind=f"{stack}-api", source=source)
    for it in facts.get("routes", ()):
        if it.get("kind") == "page":
            yield fact(name=it["path"], kind="page", source=it["source"])


def _common_path(paths: list[list[str]]) -> str:
    shared = []
    for column in zip(*paths, strict=False):
        if len(set(column)) > 1:
            break
        shared.append(column[0])
    return "/".join(shared) or "/"


def _relationships(facts: Facts) -> Iterator[Fact]:
    for it in facts.get("relations", ()):
        kind = "has_many" if it["count"] == "many" else "belongs_to" if "keys" in it else "has_one"
        yield _link(it["model"], kind, it["to"], it["source"]) | {"through": it["field"]}
    for section in ("services", "resources", "members"):
        for it in facts.get(section, ()):
            for kind in _LINKS:
                yield from (_link(_name(it), kind, to, it["source"]) for to in it.get(kind, ()))


def _name(entity: Fact) -> str:
    return "/".join(entity[key] for key in ("kind", "name") if key in entity)


def _link(start: str, kind: str, end: str, source: str) -> Fact:
    return {"from": start, "kind": kind, "to": end, "source": source}
