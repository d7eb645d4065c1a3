"""What each agent will receive, read from the files and the hooks that are really there."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from cltree.context.handoff import delivery, freshness
from cltree.context.handoff.delivery import LOCAL_FILE, SESSION_FILE, Composed
from cltree.context.handoff.file import active_handoff, is_stale
from cltree.context.handoff.fitting import byte_size
from cltree.context.handoff.graph import SYSTEM_GRAPH
from cltree.context.handoff.layers import read_plain_text
from cltree.context.install import native_hooks
from cltree.context.install.native_hooks import Hook, read_hooks
from cltree.context.library.agentfile import load_agentfile
from cltree.context.library.fields import CLAUDE, CODEX, CURSOR, TOOLS
from cltree.core.errors import CltreeError

BYTES_PER_TOKEN = 4
_UPDATE = "run cltree context update --apply"
_HOOK_FILES = {
    CLAUDE: (native_hooks.CLAUDE, native_hooks.CLAUDE_LOCAL),
    CODEX: (native_hooks.CODEX,),
    CURSOR: (native_hooks.CURSOR,),
}
_MOMENTS = {
    CLAUDE: ("startup", "clear", "compact"),
    CODEX: ("startup", "clear", "compact"),
    CURSOR: ("startup",),
}
_NOTES = {
    CODEX: ["Codex runs the hook only once you trust it with /hooks, which cltree cannot see"],
    CURSOR: ["Cursor has no event after a compact"],
}


class Agent(NamedTuple):
    name: str
    moments: list[str]
    received: str
    has_fallback: bool
    missing: list[str]
    notes: list[str]


class Evidence(NamedTuple):
    composed: Composed
    is_current: bool
    memory: str
    agents: list[Agent]
    missing: list[str]


def estimate_tokens(size: int) -> int:
    return -(-size // BYTES_PER_TOKEN)


def gather(root: Path) -> Evidence:
    agentfile = load_agentfile(root)
    if agentfile is None:
        raise CltreeError(f"{root} has no agentfile; run cltree context init")
    composed, stored = delivery.compose(root), freshness.stored(root)
    is_current = freshness.is_current(root)
    layers = {part.source.layer for part in composed.parts}
    missing = []
    if not is_current:
        missing.append(f"{SESSION_FILE} is {'out of date' if stored else 'missing'}; {_UPDATE}")
    if "graph" not in layers:
        missing.append(f"there is no {SYSTEM_GRAPH}; write one, or run cltree context init")
    if "handoff" not in layers:
        missing.append("there is no active handoff; run cltree context handoff")
    elif (handoff := active_handoff(root)) and is_stale(root, handoff):
        missing.append("the handoff is stale; run cltree context handoff")
    text = stored.decode(errors="replace")
    agents = [_agent(root, name, name in agentfile.spec.tools, text) for name in TOOLS]
    return Evidence(composed, is_current, _text(root, "AGENTS.md"), agents, missing)


def _agent(root: Path, name: str, is_listed: bool, text: str) -> Agent:
    missing: list[str] = []
    hooks = _working_hooks(root, name, missing)
    moments = [each for each in _MOMENTS[name] if any(_fires(hook, each) for hook in hooks)]
    if not hooks and not is_listed:
        missing.append(f"{name} is not among the agentfile's tools; add it, then {_UPDATE}")
    elif not hooks and not missing:
        missing.append(f"no session hook prints {SESSION_FILE}; {_UPDATE} --allow-exec-adapters")
    if hooks and (absent := [each for each in _MOMENTS[name] if each not in moments]):
        missing.append(f"its hook does not run at {', '.join(absent)}; widen the matcher")
    # Claude Code runs an identical command once, however often it is registered.
    if len({hook.command for hook in hooks if _fires(hook, "startup")}) > 1:
        missing.append("more than one hook prints the context; keep one")
    if hooks and (local := freshness.stored(root, LOCAL_FILE)):
        if any(LOCAL_FILE in _code(root, hook) for hook in hooks):
            text = local.decode(errors="replace")
        else:
            missing.append(f"its hook does not print {LOCAL_FILE}; {_UPDATE} --allow-exec-adapters")
    if hooks and byte_size(text) > delivery.MOST_BYTES:
        missing.append(f"{SESSION_FILE} is over {delivery.MOST_BYTES:,} bytes; {_UPDATE}")
    memory = _text(root, "AGENTS.md")
    if name == CODEX:
        memory = _text(root, "AGENTS.override.md") or memory
    elif name == CLAUDE and (own := _text(root, "CLAUDE.md")):
        memory = own + memory * ("@AGENTS.md" in own)
    has_fallback = SESSION_FILE in memory or ".cltree/handoff" in memory
    if not has_fallback:
        missing.append(f"its memory file does not point to the context; {_UPDATE}")
    received = text if "startup" in moments else ""
    return Agent(name, moments, received, has_fallback, missing, _NOTES.get(name, []))


def _working_hooks(root: Path, name: str, missing: list[str]) -> list[Hook]:
    event, working = "sessionStart" if name == CURSOR else "SessionStart", []
    for file in _HOOK_FILES[name]:
        try:
            hooks = [hook for hook in read_hooks(root, file) if hook.event == event]
        except CltreeError as error:
            missing.append(f"{file}: {error}")
            continue
        for hook in hooks:
            scripts = _scripts(hook)
            if gone := [each for each in scripts if not os.path.isfile(root / each)]:
                missing.append(f"{file} runs {gone[0]}, which is missing")
            elif os.path.basename(SESSION_FILE) not in _code(root, hook):
                continue
            elif not hook.has_interpreter and (
                inert := [each for each in scripts if not os.access(root / each, os.X_OK)]
            ):
                missing.append(f"{inert[0]} is not executable")
            else:
                working.append(hook)
    return working


def _code(root: Path, hook: Hook) -> str:
    """A hook is judged by reading it: a report runs none."""
    return hook.command + "".join(_text(root, script) for script in _scripts(hook))


def _scripts(hook: Hook) -> list[str]:
    """Cursor's hook is a wrapper, whose argument is the script that prints."""
    wrapped = re.findall(r" (\.cltree/hooks/[\w.-]+)", hook.command)
    return [hook.script, *wrapped] if hook.script else []


def _fires(hook: Hook, moment: str) -> bool:
    try:
        return hook.matcher in ("", "*") or bool(re.search(hook.matcher, moment))
    except re.error:
        return False


def _text(root: Path, path: str) -> str:
    try:
        return read_plain_text(root, path)
    except CltreeError:
        return ""
