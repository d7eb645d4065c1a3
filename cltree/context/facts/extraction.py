"""Runs each fragment's extractor over its scope."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cltree.context.facts import compose, fastapi, kubernetes, nestjs, nextjs, prisma, uv
from cltree.context.facts.scope import Facts, ScopeFiles
from cltree.context.facts.yaml_text import Commented, yaml_text
from cltree.context.generated import KEEP_LAYOUT
from cltree.context.library.survey import survey_of

FORMAT_VERSION = 1
_EXTRACTORS: dict[str, Callable[[ScopeFiles], Facts]] = {
    "docker-compose": compose.extract,
    "fastapi": fastapi.extract,
    "k8s": kubernetes.extract,
    "nestjs": nestjs.extract,
    "nextjs": nextjs.extract,
    "prisma": prisma.extract,
    "python-uv": uv.extract,
}


@dataclass
class Extraction:
    """Both tables are keyed by fragment id and scope."""

    files: dict[tuple[str, str], bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    facts: dict[tuple[str, str], Facts] = field(default_factory=dict)


def extract(root: Path, wanted: Sequence[tuple[str, str, Mapping[str, str]]]) -> Extraction:
    extraction, survey = Extraction(), survey_of(root)
    extraction.warnings += survey.warnings()
    for id, folder, params in wanted:
        if id not in _EXTRACTORS:
            continue
        siblings = [other for other_id, other, _ in wanted if other_id == id]
        scope = ScopeFiles(root, survey, folder, siblings, params)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The parsers' own warnings quote the source.
            facts = _EXTRACTORS[id](scope)
        extraction.facts[id, folder] = facts
        extraction.warnings = list(dict.fromkeys([*extraction.warnings, *scope.warnings()]))
        not_read = [Commented(*pair) for pair in scope.not_read().items()]
        extraction.files[id, folder] = yaml_text(
            f"Extracted by cltree; `cltree context update` rewrites it. Add to {id}.enriched.yaml.",
            {"version": FORMAT_VERSION, "stack": id, **facts, "not_read": not_read},
            above_lists=KEEP_LAYOUT,
        )
    return extraction
