"""The first draft of system_graph.yaml: questions that the code cannot answer."""

from __future__ import annotations

from pathlib import Path

from cltree.context.facts.extraction import Extraction
from cltree.context.facts.yaml_text import yaml_text

_VERSION = 2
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


def draft_system_graph(root: Path, name: str, extraction: Extraction) -> bytes:
    """It holds no facts: nothing updates this file, so a copy would outlive the code."""
    sections = {name for facts in extraction.facts.values() for name in facts if facts[name]}
    document = {
        "version": _VERSION,
        "name": name or root.name,
        "invariants": list(_INVARIANTS),
        "open_questions": [
            *_QUESTIONS,
            *(question for section, question in _STACK_QUESTIONS.items() if section in sections),
        ],
    }
    return yaml_text("Drafted once by cltree. It is yours now: correct it and add to it.", document)
