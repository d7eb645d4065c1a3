"""A plan as text for a terminal, or as data for scripts."""

from __future__ import annotations

from collections.abc import Sequence

from cltree.context.generated import FACTS_SUFFIX
from cltree.context.install.plan import InstallPlan, LocalEdit
from cltree.context.paths import is_manifest
from cltree.context.text import from_utf8, plain
from cltree.core.diff import FileDiff
from cltree.core.wording import printable, printable_line

_COLOURS = {"+": "32", "-": "31", "@": "36"}
_OUTCOMES = {"keep": "kept", "promote": "promoted to an override", "discard": "discarded"}


def describe(plan: InstallPlan, *, patch: bool, colour: bool, refreshes: Sequence[str] = ()) -> str:
    lines = [printable(f"move    {old} to {new}") for old, new in plan.renames.items()]
    for change in plan.changes:
        lines.append(printable(f"{change.verb}  {change.path}"))
        if patch and not is_manifest(change.path):
            before, after = from_utf8(change.before or b""), from_utf8(change.after or b"")
            lines += _diff(before, after, f"a/{change.path}", f"b/{change.path}", colour)
    lines += [f"refresh {path}" for path in refreshes]
    lines = lines or ["No file needs to change."]
    return "\n".join([*lines, *map(printable, remarks(plan))])


def remarks(plan: InstallPlan) -> list[str]:
    return [
        *["An apply was interrupted; the next one finishes it."] * plan.was_interrupted,
        *(f"Drifted from the code: {path}" for path in _drifted_facts(plan)),
        *(f"Missing: {missing.label}" for missing in plan.missing),
        *(f"Dropped: {record.label}, of {record.fragment_id}" for record in plan.dropped),
        *(f"{_kind(edit)}, {_OUTCOMES[edit.choice]}: {edit.label}" for edit in plan.edits),
        *["These can run code, so they need --allow-exec-adapters:"] * bool(plan.withheld),
        *(f"  {path}" for path in plan.withheld),
        *(f"Note: {note}" for note in plan.notes),
    ]


def three_way(edit: LocalEdit, *, colour: bool) -> str:
    base = edit.base or ""
    yours = _diff(base, edit.yours, "base", "yours", colour)
    new = _diff(base, edit.new or "", "base", "new", colour) or ["(nothing)"]
    return "\n".join(["What you changed:", *yours, "What the fragment changed:", *new])


def as_data(plan: InstallPlan) -> dict[str, object]:
    return {
        "drift": plan.has_drift,
        "drifted_facts": _drifted_facts(plan),
        "interrupted": plan.was_interrupted,
        "changes": [{"path": change.path, "action": change.verb} for change in plan.changes],
        "edits": [
            {"path": e.path, "label": e.label, "managed": e.base is not None, "choice": e.choice}
            for e in plan.edits
        ],
        "missing": [missing.label for missing in plan.missing],
        "dropped": [record.label for record in plan.dropped],
        "withheld": plan.withheld,
        "overrides": plan.overrides,
        "notes": plan.notes,
    }


def _drifted_facts(plan: InstallPlan) -> list[str]:
    return [c.path for c in plan.changes if c.path.endswith(FACTS_SUFFIX) and c.verb == "update"]


def _kind(edit: LocalEdit) -> str:
    if edit.base is None:
        return "Your own, in the way"
    return "Local edit in dropped content" if edit.new is None else "Local edit"


def _diff(before: str, after: str, old_name: str, new_name: str, colour: bool) -> list[str]:
    if "\0" in before + after:
        return ["(binary)"]
    result, lines = [], list(FileDiff(plain(before), plain(after)).unified())
    for line in lines and [f"--- {old_name}", f"+++ {new_name}", *lines]:
        safe = printable_line(line.removesuffix("\n"))
        code = _COLOURS.get(safe[:1]) if colour else None
        result.append(f"\x1b[{code}m{safe}\x1b[0m" if code else safe)
    return result
