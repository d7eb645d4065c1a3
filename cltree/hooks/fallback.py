"""The guard's last word on an event that could not be handled."""

import os

from cltree.claude.guard.checks import ToolCheck, Verdict
from cltree.claude.guard.policy import Policy
from cltree.core.state import log
from cltree.hooks.event import EDIT_TOOLS, Event


def may_be_an_edit(fields: dict[str, object]) -> bool:
    name, tool = (_text(fields, key) for key in ("hook_event_name", "tool_name"))
    is_about_a_tool = bool(name or tool or "tool_input" in fields)
    return is_about_a_tool and name in ("", "PreToolUse") and tool in ("", *EDIT_TOOLS)


def judge(fields: dict[str, object], cause: str) -> Verdict:
    """Deny what the settings alone forbid, and ask about the rest."""
    verdict = Verdict()
    try:
        policy = Policy(_root(fields))
        if policy.mode == "off":
            return verdict
        tool_input = fields.get("tool_input")
        if isinstance(tool_input, dict):
            name = _text(tool_input, "file_path") or _text(tool_input, "notebook_path")
            if name:
                path = os.path.join(_text(fields, "cwd"), os.path.expanduser(name.strip()))
                tool = _text(fields, "tool_name") or "Write"  # It has the fewest rules.
                check = ToolCheck(policy, tool, tool_input, os.path.abspath(path))
                verdict = check.verdict_without_ledger(cause)
    except Exception as error:  # What broke the hook may well break this too.
        log(f"guard: {error!r}")
    verdict.doubts.insert(0, cause)
    return verdict


def _root(fields: dict[str, object]) -> str:
    try:
        return Event(
            {**fields, "hook_event_name": "PreToolUse", "session_id": "unknown"}
        ).checkout.root
    except Exception:
        return os.path.realpath(_text(fields, "cwd"))


def _text(table: dict[str, object], key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""
