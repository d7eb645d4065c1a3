"""``cltree context status``: what is installed, and what was edited."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from cltree.context.commands.show import as_data, remarks
from cltree.context.commands.standing import Review
from cltree.context.handoff import delivery, freshness
from cltree.context.handoff.file import active_handoff, is_stale
from cltree.context.install.backups import list_backups
from cltree.context.install.plan import InstallPlan
from cltree.context.library.survey import one_listing
from cltree.core.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def summary_for_app(root: Path) -> dict[str, Any]:
    with one_listing():
        return _summary(root, Review(root).plan(allow_exec=False, choices={}))


def _summary(root: Path, plan: InstallPlan) -> dict[str, Any]:
    handoff = active_handoff(root)
    return {
        "handoff": None if handoff is None else "stale" if is_stale(root, handoff) else "active",
        "managed": sorted({*plan.facts, *(record.path for record in plan.manifest.records)}),
        "drift": plan.has_drift or not freshness.is_current(root),
    }


def run(root: Path, options: argparse.Namespace) -> int:
    review = Review(root)
    plan = review.plan(allow_exec=False, choices={})
    spec, backups = review.agentfile.spec, len(list_backups(root))
    installed, summary = sorted(review.installed.items()), _summary(root, plan)
    too_long = delivery.too_long(root)
    if options.json:
        summary = {
            "project": spec.project.name,
            "tools": list(spec.tools),
            "fragments": [{"id": name, "version": version} for name, version in installed],
            "backups": backups,
            "too_long": too_long,
            **summary,
        }
        print(json.dumps({"version": 1, **as_data(plan), **review.as_data(), **summary}))
        return 0
    lines = [
        f"Project:   {spec.project.name}",
        f"Tools:     {', '.join(spec.tools)}",
        f"Fragments: {', '.join(f'{name}@{version}' for name, version in installed) or 'none'}",
        f"Backups:   {backups}",
        f"Handoff:   {summary['handoff'] or 'none'}",
        *(f"Override: {path}" for path in plan.overrides),
        *(f"Too long: a new conversation gets only a part of {it}, or its name" for it in too_long),
        *remarks(plan),
        *review.announcements(),
    ]
    if plan.changes:
        lines.append(f"cltree context update would change {counted(len(plan.changes), 'file')}.")
    elif not freshness.is_current(root):
        lines.append(f"cltree context update would refresh {delivery.SESSION_FILE}.")
    elif not plan.has_drift:
        lines.append("Up to date.")
    print("\n".join(map(printable, lines)))
    return 0
