"""Decides whether context added at every prompt would be worth its tokens."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from cltree.context.commands.evidence import Agent, Evidence, estimate_tokens
from cltree.context.handoff.fitting import byte_size

DEFAULT_BUDGET = 500
_MOST_OVERLAP_PERCENT = 80


class GateDecision(NamedTuple):
    agent: str
    worth_it: bool
    overlap_percent: int
    estimated_new_tokens: int
    reasons: list[str]


def decide(evidence: Evidence, agent: Agent, budget: int) -> GateDecision:
    # The library's general notes on a stack are never worth a place in every prompt.
    parts = [
        part
        for part in evidence.composed.parts
        if part.source.is_written or part.source.layer != "static"
    ]
    texts = (part.excerpt if part.state == "summary" else part.source.text for part in parts)
    known = _lines("".join(texts))
    loaded = _lines(f"{agent.received}\n{evidence.memory if agent.has_fallback else ''}")
    total, new = _size(known), _size(known - loaded)
    if not total:
        return GateDecision(agent.name, False, 0, 0, ["the project has no context to add"])
    overlap, tokens = 100 * (total - new) // total, estimate_tokens(new)
    against = []
    if "startup" not in agent.moments:
        against.append(
            "no hook supplies the context at the start; that costs less, so fix it first"
        )
    elif not evidence.is_current:
        against.append("the text for the start is out of date; update it first")
    repeated = f"{overlap}% of the context is already loaded"
    cost = f"the part not loaded is an estimated {tokens:,} tokens a prompt"
    if overlap >= _MOST_OVERLAP_PERCENT:
        against.append(f"{repeated}, and {_MOST_OVERLAP_PERCENT}% is enough")
    if tokens > budget:
        against.append(f"{cost}, over the budget of {budget:,}")
    in_favour = [f"only {repeated}", f"{cost}, within the budget of {budget:,}"]
    return GateDecision(agent.name, not against, overlap, tokens, against or in_favour)


def _lines(text: str) -> Counter[str]:
    """Counted, since YAML repeats lines and one loaded copy does not stand for them all."""
    return Counter(filter(str.strip, text.split("\n")))


def _size(lines: Counter[str]) -> int:
    return sum((byte_size(line) + 1) * count for line, count in lines.items())
