"""Turns the agentfile's fragments into outputs. It only reads."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from cltree.context.handoff.harnesses import has_left
from cltree.context.library import checks, sources
from cltree.context.library.agentfile import ROOT_SCOPE, Agentfile
from cltree.context.library.catalogue import BASE, Capability, Fragment, Library
from cltree.context.library.fields import CLAUDE
from cltree.context.library.front_matter import with_field, with_name
from cltree.context.library.resolve import Chosen, Resolution, resolve
from cltree.context.overview.drafts import MEMORY, draft_overview
from cltree.context.render.adapters import ADAPTERS, AgentRule, Skill
from cltree.context.render.attributes import attribute_files
from cltree.context.render.claude_rules import RULES_REGION, claude_rules
from cltree.context.render.outputs import File, JsonEntry, Origin, Output, Region, Rendering
from cltree.context.text import from_utf8, to_utf8
from cltree.core.errors import CltreeError
from cltree.settings.file import broken

IMPORT_REGION = "agents-import"
_MANUAL = "disable-model-invocation"


def render(root: Path, agentfile: Agentfile, library: Library) -> Rendering:
    resolution = resolve(agentfile.spec, library)
    rendering = Rendering(held=set(resolution.held))
    tools = list(dict.fromkeys(agentfile.spec.tools))
    for name, version in resolution.held.items():
        rendering.notes.append(f"{name} stays as it is: no library has version {version}, its pin")
    for chosen in resolution.chosen:
        rendering.versions[chosen.fragment.id] = chosen.fragment.version
        rendering.placed[chosen.fragment.id, chosen.scope] = _origin(chosen, "")
        for capability in chosen.fragment.capabilities:
            _Renderer(root, rendering, chosen, capability).render(tools)
    base = rendering.versions.get(BASE) or resolution.held[BASE]
    origin = Origin(BASE, base, 1, {}, "project_memory")
    rendering.outputs += _scope_regions(root, resolution, origin, imports=CLAUDE in tools)
    rendering.outputs += attribute_files(rendering.outputs, origin)
    drafts, warnings = draft_overview(root)
    rendering.outputs[:0] = [Region(MEMORY, id, text, origin) for id, text in drafts.items()]
    rendering.notes += warnings
    for scope in resolution.parents if set(tools) - {CLAUDE} else ():
        path = _in_scope(scope, "AGENTS.md")
        if rules := claude_rules(root, path, rendering.notes):
            rendering.outputs.append(Region(path, RULES_REGION, rules, origin))
    rendering.outputs = _each_once(rendering.outputs)
    rendering.notes = list(dict.fromkeys(rendering.notes))
    return rendering


def check_renders(fragment: Fragment) -> None:
    params = {name: param.default or name for name, param in fragment.params.items()}
    for capability in fragment.capabilities:
        chosen = Chosen(fragment, ROOT_SCOPE, params)
        _Renderer(fragment.folder, Rendering(), chosen, capability).render(list(ADAPTERS))


class _Renderer:
    def __init__(
        self, root: Path, rendering: Rendering, chosen: Chosen, capability: Capability
    ) -> None:
        fragment = self._fragment = chosen.fragment
        self._root, self._rendering, self._capability = root, rendering, capability
        self._scope = chosen.scope
        self._params = None if capability.verbatim else {**chosen.params, "scope": chosen.scope}
        self._origin = _origin(chosen, capability.type)
        self._source = source = sources.inside(fragment.folder, capability.source)
        stem = source.parent.name if source.name.upper() == "SKILL.MD" else source.stem
        name = capability.name or _slug(stem) or fragment.id
        # Agents look for these in the root alone, so a scope's copy is told apart by name.
        self._name = name if chosen.scope == ROOT_SCOPE else f"{name}-{_slug(chosen.scope)}"

    def render(self, tools: list[str]) -> None:
        capability, fragment_id, origin = self._capability, self._fragment.id, self._origin
        served = [tool for tool in tools if tool in capability.adapters_supported]
        twins = [each for each in self._fragment.capabilities if each.source == capability.source]
        for tool in tools:
            if all(tool not in twin.adapters_supported for twin in twins):
                what = f"{capability.type.replace('_', ' ')} {self._name}"
                self._rendering.notes.append(f"{fragment_id} has its {what} off for {tool}")
        if not served:
            return
        adapters = [ADAPTERS[tool](self._root, self._rendering, served) for tool in served]
        add = self._rendering.outputs.append
        match capability.type:
            case "project_memory":
                path = _in_scope(self._scope, "AGENTS.md")
                add(Region(path, capability.region or fragment_id, self._text(), origin))
            case "ontology":
                path = f".cltree/ontology/{capability.name or fragment_id}.yaml"
                add(File(_in_scope(self._scope, path), self._text().encode(), origin))
            case "task_harness" if not has_left(self._root, self._name):
                add(File(f".cltree/task-harnesses/{self._name}.yaml", self._harness(), origin))
            case "executable_hook":
                suffix = self._source.suffix if self._source.suffix[1:].isalnum() else ".sh"
                script = f".cltree/hooks/{fragment_id}-{self._name}{suffix}"
                add(File(script, data := self._script(), origin, 0o755))
                if is_check := checks.is_check(data):
                    shared = replace(origin, params={})
                    add(File(checks.PRE_COMMIT, checks.pre_commit_script(), shared, 0o755))
                for adapter in adapters:
                    register = adapter.check if is_check else adapter.hook
                    register(capability.event or "", script, origin)
            case "scoped_rule":
                rule = self._rule()
                for adapter in adapters:
                    adapter.rule(rule, origin)
            case "skill" | "slash_command":
                skill = self._skill()
                for adapter in adapters:
                    adapter.skill(skill, origin)

    def _text(self) -> str:
        return sources.filled(self._source, self._params)

    def _script(self) -> bytes:
        text = sources.filled(self._source, self._params, is_script=True)
        return (text if text.startswith("#!") else f"#!/bin/sh\n{text}").encode()

    def _harness(self) -> bytes:
        text, lifecycle = self._text().rstrip("\n") + "\n", self._capability.lifecycle
        if lifecycle and not re.search("^lifecycle:", text, re.MULTILINE):
            text += f"lifecycle: {lifecycle}\n"
        return text.encode()

    def _rule(self) -> AgentRule:
        head, body = sources.split_front_matter(self._text(), self._source)
        paths = head.get("paths") or ([] if self._scope == ROOT_SCOPE else ["**"])
        paths = [paths] if isinstance(paths, str) else paths
        if not (isinstance(paths, list) and all(isinstance(path, str) for path in paths)):
            raise broken(str(self._source), "paths must be a list of globs")
        paths = [_in_scope(self._scope, path) for path in paths]
        return AgentRule(self._name, paths, body, str(head.get("description", "")))

    def _skill(self) -> Skill:
        main, assets, folder = self._source, {}, self._fragment.folder
        if main.is_dir():
            main = sources.inside(folder, main / "SKILL.md")
            for path in sorted(self._source.rglob("*")):
                if path != main and not path.is_dir() and "__pycache__" not in path.parts:
                    name = str(path.relative_to(self._source))
                    assets[name] = sources.asset(sources.inside(folder, path), self._params)
        head, body = sources.split_front_matter(sources.filled(main, self._params), main)
        name = self._name.replace("_", "-")
        description = head.get("description") or self._fragment.description or name
        is_manual = self._capability.type == "slash_command"
        page = _as_written(main, head, name, is_manual) if self._capability.verbatim else b""
        head = {"name": name, "description": description} | head | {"name": name}
        return Skill(name, head, body, assets, is_manual, page)


def _as_written(path: Path, head: dict[str, Any], name: str, is_manual: bool) -> bytes:
    """A skill's page, changed only where agents need it. Empty if it must be written anew."""
    text = from_utf8(path.read_bytes())
    if "\0" in text or not head.get("description") or (is_manual and head.get(_MANUAL) is False):
        return b""
    if is_manual and _MANUAL not in head:
        text = with_field(text, f"{_MANUAL}: true")
    if head.get("name") != name:
        text = with_name(text, name) if "name" in head else with_field(text, f"name: {name}")
    return to_utf8(text)


def _origin(chosen: Chosen, capability: str) -> Origin:
    each = chosen.fragment
    return Origin(each.id, each.version, each.template_version, chosen.params, capability)


def _scope_regions(
    root: Path, resolution: Resolution, origin: Origin, *, imports: bool
) -> list[Output]:
    regions: list[Output] = []
    for scope, parent in resolution.parents.items():
        agents, claude = (_in_scope(scope, name) for name in ("AGENTS.md", "CLAUDE.md"))
        if scope != ROOT_SCOPE:
            text = f"These notes are for `{scope}`."
            if parent:
                wider = posixpath.relpath(_in_scope(parent, "AGENTS.md"), scope)
                text += f" They add to those in `{wider}`."
            regions.append(Region(agents, "scope", f"{text}\n", origin))
        if imports and (root / claude).resolve() != (root / agents).resolve():
            regions.append(Region(claude, IMPORT_REGION, "@AGENTS.md\n", origin))
    return regions


def _each_once(outputs: list[Output]) -> list[Output]:
    """Agents share some files. Two fragments that want one place for different things clash."""
    kept: dict[object, Output] = {}
    for output in outputs:
        place: tuple[object, ...] = (output.path,)
        if isinstance(output, Region):
            place += (output.id,)
        elif isinstance(output, JsonEntry):
            place += (output.location, output.key)
        first = kept.setdefault(place, output)
        if replace(output, origin=first.origin) != first:
            names = " and ".join(dict.fromkeys(each.origin.fragment_id for each in (first, output)))
            where = f"the region {output.id} of " if isinstance(output, Region) else ""
            raise CltreeError(f"two capabilities of {names} write {where}{output.path}")
    return list(kept.values())


def _in_scope(scope: str, path: str) -> str:
    return path if scope == ROOT_SCOPE else f"{scope}/{path}"


def _slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-") or text.encode().hex()[:12]
