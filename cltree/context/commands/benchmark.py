"""``cltree context benchmark``: what each agent will receive, and whether to send more."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cltree.context.commands.evidence import (
    BYTES_PER_TOKEN,
    Agent,
    Evidence,
    estimate_tokens,
    gather,
)
from cltree.context.commands.prompt_gate import DEFAULT_BUDGET, decide
from cltree.context.handoff.delivery import MOST_BYTES, SESSION_FILE, excerpts_in
from cltree.context.handoff.fitting import byte_size
from cltree.context.handoff.layers import LAYERS
from cltree.core.errors import UsageError
from cltree.core.wording import printable

_ESTIMATE = f"Token counts are estimates, at {BYTES_PER_TOKEN} bytes a token."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        choices=("report", "prompt-gate"),
        help="what each agent receives, or whether context at every prompt is worth it",
    )
    parser.add_argument(
        "--budget",
        type=_budget,
        metavar="TOKENS",
        help=f"for prompt-gate: the most to add to each prompt (default: {DEFAULT_BUDGET})",
    )


def run(root: Path, options: argparse.Namespace) -> int:
    if options.what == "report" and options.budget is not None:
        raise UsageError("--budget goes with prompt-gate")
    evidence = gather(root)
    if options.what == "report":
        data = _report(evidence)
        lines = _report_lines(data)
    else:
        data = _gate(evidence, DEFAULT_BUDGET if options.budget is None else options.budget)
        lines = _gate_lines(data)
    if options.json:
        print(json.dumps({"version": 1, "estimate": _ESTIMATE, **data}))
    else:
        print("\n".join(map(printable, [*lines, "", _ESTIMATE])))
    return 0


def _budget(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError("must be a whole number of tokens, 0 or more")
    return int(text)


def _sized(text: str) -> dict[str, int]:
    return {"bytes": byte_size(text), "estimated_tokens": estimate_tokens(byte_size(text))}


def _report(evidence: Evidence) -> dict[str, Any]:
    files = [
        {"path": part.source.path, "layer": part.source.layer, "delivery": part.state}
        | _sized(part.source.text)
        for part in evidence.composed.parts
    ]
    return {
        "session_file": {"path": SESSION_FILE, "current": evidence.is_current, "cap": MOST_BYTES},
        "files": files,
        "agents": [_received(agent) for agent in evidence.agents],
        "missing": evidence.missing,
        "warnings": evidence.composed.warnings,
    }


def _received(agent: Agent) -> dict[str, Any]:
    excerpts = excerpts_in(agent.received)
    layers = {
        layer: _sized("".join(each.text for each in excerpts if each.layer == layer))
        for layer in LAYERS
    }
    return {
        "agent": agent.name,
        "hook_runs_at": agent.moments,
        "fallback": agent.has_fallback,
        **_sized(agent.received),
        "layers": layers,
        "missing": agent.missing,
        "notes": agent.notes,
    }


def _report_lines(data: dict[str, Any]) -> Iterator[str]:
    agents = data["agents"]
    yield from ("# What each agent receives", "", "Sizes are bytes (estimated tokens).", "")
    yield _row("Layer", *(agent["agent"] for agent in agents))
    yield _row(*["---"] * (1 + len(agents)))
    for layer in LAYERS:
        yield _row(layer, *(_size(agent["layers"][layer]) for agent in agents))
    yield _row("total, with headings", *map(_size, agents))
    yield _row("hook runs at", *(", ".join(agent["hook_runs_at"]) or "never" for agent in agents))
    yield _row("fallback", *("yes" if agent["fallback"] else "no" for agent in agents))
    if data["files"]:
        yield from ("", "## Files", "", _row("File", "Layer", "Size", "Delivery"))
        yield _row(*["---"] * 4)
    for file in data["files"]:
        yield _row(_plain(file["path"]), file["layer"], _size(file), file["delivery"])
    own = [f"{agent['agent']}: {each}" for agent in agents for each in agent["missing"]]
    yield from _listed("Missing for a switch of agent", [*data["missing"], *own] or ["nothing"])
    yield from _listed("Left out", data["warnings"])
    yield from _listed("Notes", [note for agent in agents for note in agent["notes"]])


def _gate(evidence: Evidence, budget: int) -> dict[str, Any]:
    verdicts = [decide(evidence, agent, budget)._asdict() for agent in evidence.agents]
    return {"budget": budget, "agents": verdicts, "warnings": evidence.composed.warnings}


def _gate_lines(data: dict[str, Any]) -> Iterator[str]:
    yield "# Is context at every prompt worth it?"
    for each in data["agents"]:
        yield from _listed(
            f"{each['agent']}: {'yes' if each['worth_it'] else 'no'}", each["reasons"]
        )
    yield from _listed("Left out", data["warnings"])


def _listed(title: str, items: list[str]) -> list[str]:
    return ["", f"## {title}", "", *(f"- {_plain(item)}" for item in items)] if items else []


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _size(sized: dict[str, Any]) -> str:
    return f"{sized['bytes']:,} (~{sized['estimated_tokens']:,})"


def _plain(text: str) -> str:
    """A file's name must not become Markdown."""
    return re.sub(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
