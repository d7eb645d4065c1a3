"""Each agent's native files. What an agent cannot do is put in the notes."""

from __future__ import annotations

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from cltree.context.library.fields import CLAUDE, CODEX, CURSOR
from cltree.context.library.sources import with_front_matter
from cltree.context.render.outputs import File, JsonEntry, Origin, Region, Rendering
from cltree.context.yaml_file import dump_yaml

HOOK_TIMEOUT_SECONDS = 60
_EDITING_TOOLS = "Edit|MultiEdit|Write"
_CURSOR_EVENTS = {
    "SessionStart": "sessionStart",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "Stop": "stop",
    "PostToolUse:Edit": "afterFileEdit",
    "PreToolUse:Bash": "beforeShellExecution",
}
_CURSOR_WRAPPER = ".cursor/hooks/cltree-context.sh"
_CURSOR_WRAPPER_TEXT = r"""#!/bin/sh
# Cursor wants a hook's context as JSON; the hook named prints plain text.
printf '{"additional_context": "'
"$1" | tr -d '\000-\010\013-\037' | sed -e 's/\\/\\\\/g' -e 's/"/\\"/g' | tr '\t' ' ' |
    awk '{ printf "%s\\n", $0 }'
printf '"}\n'
"""


class Skill(NamedTuple):
    name: str
    head: dict[str, Any]
    body: str
    assets: Mapping[str, tuple[bytes, int]]
    is_manual: bool
    """A command: only the user calls it."""
    page: bytes = b""
    """SKILL.md as its author wrote it, where that is to be kept."""


class AgentRule(NamedTuple):
    name: str
    paths: Sequence[str]
    body: str
    description: str


class Adapter(ABC):
    skills_folder = ".agents/skills"

    def __init__(self, root: Path, rendering: Rendering, tools: Sequence[str]) -> None:
        """``tools`` are all that get this capability, as one agent may load another's files."""
        self._root, self._tools = root, tools
        self._outputs, self._notes = rendering.outputs, rendering.notes

    def skill(self, skill: Skill, origin: Origin) -> None:
        manual = {"disable-model-invocation": True} if skill.is_manual else {}
        page = skill.page or with_front_matter({**skill.head, **manual}, skill.body).encode()
        for name, (data, mode) in {"SKILL.md": (page, 0o644), **skill.assets}.items():
            path = f"{self.skills_folder}/{skill.name}/{name}"
            self._outputs.append(File(path, data, origin, mode))

    @abstractmethod
    def rule(self, rule: AgentRule, origin: Origin) -> None: ...

    @abstractmethod
    def hook(self, event: str, script: str, origin: Origin) -> None: ...

    def check(self, event: str, script: str, origin: Origin) -> None:
        """A hook that ends with the check runner, which answers each agent in its own way."""
        self.hook(event, script, origin)

    def _register(self, path: str, event: str, script: str, start: str, origin: Origin) -> None:
        name, _, matcher = event.partition(":")
        hook = {"type": "command", "command": f"{start}/{script}", "timeout": HOOK_TIMEOUT_SECONDS}
        matching = {"matcher": _EDITING_TOOLS if matcher == "Edit" else matcher} if matcher else {}
        value = {**matching, "hooks": [hook]}
        self._outputs.append(JsonEntry(path, ("hooks", name), script, value, origin))


class ClaudeCode(Adapter):
    skills_folder = ".claude/skills"

    def rule(self, rule: AgentRule, origin: Origin) -> None:
        text = with_front_matter({"paths": list(rule.paths)} if rule.paths else {}, rule.body)
        self._outputs.append(File(f".claude/rules/{rule.name}.md", text.encode(), origin))

    def hook(self, event: str, script: str, origin: Origin) -> None:
        self._register(".claude/settings.json", event, script, '"$CLAUDE_PROJECT_DIR"', origin)


class Codex(Adapter):
    def skill(self, skill: Skill, origin: Origin) -> None:
        if skill.is_manual:
            policy = b"policy:\n  allow_implicit_invocation: false\n"
            skill = skill._replace(assets={**skill.assets, "agents/openai.yaml": (policy, 0o644)})
            self._notes.append(f"Codex has no slash commands: call /{skill.name} as ${skill.name}")
        super().skill(skill, origin)

    def rule(self, rule: AgentRule, origin: Origin) -> None:
        where = ", ".join(f"`{path}`" for path in rule.paths)
        text = f"When working on {where}:\n\n{rule.body.lstrip()}" if where else rule.body
        self._outputs.append(Region("AGENTS.md", f"rule-{rule.name}", text, origin))
        self._notes.append(f"Codex has no scoped rules: {rule.name} is in AGENTS.md for all files")

    def hook(self, event: str, script: str, origin: Origin) -> None:
        folders = (self._root, *self._root.parents)
        top = next((folder for folder in folders if (folder / ".git").exists()), self._root)
        start = '"$(git rev-parse --show-toplevel 2>/dev/null || pwd)"'
        if top != self._root:
            start += "/" + shlex.quote(str(self._root.relative_to(top)))
        self._register(".codex/hooks.json", event, script, start, origin)
        self._notes.append("Codex runs a new or changed hook only once you trust it, with /hooks")


class Cursor(Adapter):
    def skill(self, skill: Skill, origin: Origin) -> None:
        if self._tools == [CURSOR]:  # Otherwise it loads the other agent's copy.
            super().skill(skill, origin)

    def rule(self, rule: AgentRule, origin: Origin) -> None:
        # Cursor reads these lines itself: globs go unquoted, and a comma always separates them.
        globs = ", ".join(glob for path in rule.paths for glob in _without_braces(path))
        head = [f"description: {_one_line_scalar(rule.description)}"] * bool(rule.description)
        head += [f"globs: {globs}", "alwaysApply: false"] if globs else ["alwaysApply: true"]
        text = "\n".join(["---", *head, "---", rule.body])
        self._outputs.append(File(f".cursor/rules/{rule.name}.mdc", text.encode(), origin))

    def hook(self, event: str, script: str, origin: Origin) -> None:
        if CLAUDE in self._tools:
            self._notes.append("Cursor runs Claude Code's hooks, so they are not registered twice")
        elif native := _CURSOR_EVENTS.get(event) or _CURSOR_EVENTS.get(event.partition(":")[0]):
            command = script
            if native == "sessionStart":
                self._notes.append("Cursor has no event after a compact, so its hooks do not rerun")
                command, data = f"{_CURSOR_WRAPPER} {script}", _CURSOR_WRAPPER_TEXT.encode()
                self._outputs.append(File(_CURSOR_WRAPPER, data, replace(origin, params={}), 0o755))
            self._add_entry(native, script, {"command": command}, origin)
        else:
            self._notes.append(f"Cursor has no event like {event}, so it does not run {script}")

    def check(self, event: str, script: str, origin: Origin) -> None:
        if CLAUDE in self._tools or event != "PostToolUse:Edit":
            self.hook(event, script, origin)
        else:  # The agent hears nothing from afterFileEdit.
            self._add_entry("postToolUse", script, {"command": script, "matcher": "Write"}, origin)

    def _add_entry(self, event: str, script: str, value: dict[str, Any], origin: Origin) -> None:
        entry = JsonEntry(
            ".cursor/hooks.json", ("hooks", event), script, value, origin, {"version": 1}
        )
        self._outputs.append(entry)


def _one_line_scalar(text: str) -> str:
    line = " ".join(text.split())
    is_plain = dump_yaml({"key": line}) == f"key: {line}\n"
    return line if is_plain else json.dumps(line, ensure_ascii=False)


def _without_braces(glob: str) -> list[str]:
    if not (match := re.search(r"\{([^{}]*)\}", glob)):
        return [glob]
    choices = (glob[: match.start()] + each + glob[match.end() :] for each in match[1].split(","))
    return [expanded for choice in choices for expanded in _without_braces(choice)]


ADAPTERS: dict[str, type[Adapter]] = {CLAUDE: ClaudeCode, CODEX: Codex, CURSOR: Cursor}
