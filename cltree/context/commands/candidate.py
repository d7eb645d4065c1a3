"""Reads the thing that `promote` was pointed at, as an agent-neutral capability."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path
from typing import NamedTuple

from cltree.context.ignored import ignored_names
from cltree.context.install import native_hooks
from cltree.context.library import sources
from cltree.context.library.front_matter import split_front_matter
from cltree.context.library.sources import LARGEST_ASSET, with_front_matter
from cltree.context.regions import find_regions
from cltree.context.text import from_utf8, plain
from cltree.context.yaml_file import read_typed
from cltree.core.errors import CltreeError
from cltree.core.secrets import looks_secret

TYPES = ("project_memory", "executable_hook", "skill", "slash_command", "scoped_rule")
_LITTER = frozenset({".git", "__pycache__", "node_modules", ".DS_Store"})
_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write"})
_FROM_CURSOR = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "stop": "Stop",
    "afterFileEdit": "PostToolUse:Edit",
    "postToolUse:Edit": "PostToolUse:Edit",
    "beforeShellExecution": "PreToolUse:Bash",
}


class Content(NamedTuple):
    data: bytes
    is_program: bool = False


class Candidate(NamedTuple):
    type: str
    name: str
    source: str
    files: dict[str, Content]
    event: str | None = None
    left_out: tuple[tuple[str, str], ...] = ()


def slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")


def read_candidate(root: Path, options: argparse.Namespace) -> Candidate:
    if not options.source:
        raise CltreeError("an empty path names no file")
    start = Path.cwd() if Path.cwd().is_relative_to(root) else root
    path = Path(os.path.normpath(start / options.source))
    if path.name == "SKILL.md":
        path = path.parent
    is_folder = path.is_dir()
    main = path / "SKILL.md" if is_folder else path
    if not main.is_file():
        raise CltreeError(f"{main} is {'not a file' if main.exists() else 'missing'}")
    if looks_secret(str(main)) or looks_secret(os.path.realpath(main)):
        raise CltreeError(f"{main} is named like a file of secrets, so it is not promoted")
    text = read_typed(main)
    kind = options.type or _type_of(path, text)
    is_memory_file = path.name.upper() in ("AGENTS.MD", "CLAUDE.MD")
    own_name = f"{path.parent.name}-notes" if is_memory_file else path.stem
    name = options.name or slug(options.region or own_name)
    if not name:
        raise CltreeError(f"no name can be made of {path.name}: pass --name")

    if kind == "executable_hook":
        source, event = name + main.suffix, options.event or _registered_event(root, main)
        return Candidate(kind, name, source, {source: Content(text.encode(), True)}, event)
    if kind == "project_memory":
        data = _memory(text, main, options.region).encode()
    elif kind != "scoped_rule" and _is_complete(text, main):
        data = main.read_bytes()
    else:
        data = _page(text, kind).encode()
    if not (is_folder and kind in ("skill", "slash_command")):
        return Candidate(kind, name, f"{name}.md", {f"{name}.md": Content(data)})
    found = read_folder(path) | {"SKILL.md": Content(data)}
    ignored = ignored_names(path, set(found))
    # A skill that is ignored as a whole was chosen as a whole.
    left_out = {} if "SKILL.md" in ignored else dict.fromkeys(ignored, "is ignored by git")
    left_out |= dict.fromkeys(filter(looks_secret, found), "is named like a secret")
    files = {f"{name}/{file}": content for file, content in found.items() if file not in left_out}
    return Candidate(kind, name, name, files, left_out=tuple(sorted(left_out.items())))


def read_folder(folder: Path) -> dict[str, Content]:
    files = {}
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if not _LITTER.isdisjoint(inner.parts) or (path.is_dir() and not path.is_symlink()):
            continue
        if not path.resolve().is_relative_to(folder.resolve()):
            raise CltreeError(f"{path} is a link out of {folder}")
        if not path.is_file() or path.stat().st_size > LARGEST_ASSET:
            raise CltreeError(f"{path} is not a regular file under 5 MB")
        files[str(inner)] = Content(path.read_bytes(), os.access(path, os.X_OK))
    return files


def _type_of(path: Path, text: str) -> str:
    head, _ = split_front_matter(text)
    if path.is_dir():
        return "slash_command" if head.get("disable-model-invocation") is True else "skill"
    if text.startswith("#!") or path.suffix.lower() == ".sh":
        return "executable_hook"
    if path.suffix.lower() not in ("", ".md", ".mdc", ".markdown", ".txt"):
        raise CltreeError(f"cannot tell what {path.name} is: pass --type")
    if re.search(r"/\.(claude|cursor)/commands/", str(path)):
        return "slash_command"
    return "scoped_rule" if head.get("paths") or head.get("globs") else "project_memory"


def _memory(text: str, path: Path, region_id: str | None) -> str:
    regions = find_regions(text, path)
    if region_id:
        for region in regions:
            if region.id == region_id.lower():
                return region.text
        raise CltreeError(f"{path} has no region {region_id}")
    for region in reversed(regions):
        text = text[: region.start] + text[region.end :]
    if path.suffix == ".mdc":
        _, text = split_front_matter(text)
    # Inside AGENTS.md, that line would import the file into itself.
    text = re.sub(r"(?m)^@AGENTS\.md[ \t]*$\n?", "", text)
    if not text.strip():
        raise CltreeError(f"{path} has no text of yours; to take a managed part, pass --region")
    return text.strip("\n") + "\n"


def _is_complete(text: str, path: Path) -> bool:
    """Whether a skill's page will do for every agent as it is."""
    try:
        is_utf8 = plain(from_utf8(path.read_bytes())) == text
        return is_utf8 and bool(sources.split_front_matter(text, path)[0].get("description"))
    except CltreeError:
        return False


def _page(text: str, kind: str) -> str:
    """With front matter that is real YAML, and has what a fragment needs."""
    head, body = split_front_matter(text)
    if kind != "scoped_rule":
        first_line = body.strip().partition("\n")[0].lstrip("# ")
        head["description"] = head.get("description") or first_line
    elif globs := head.pop("globs", None):
        head.pop("alwaysapply", None)
        is_text = isinstance(globs, str)
        head["paths"] = re.findall(r"(?:\{[^}]*\}|[^,\s])+", globs) if is_text else globs
    return with_front_matter(head, body)


def _registered_event(root: Path, script: Path) -> str:
    events = set()
    for file in native_hooks.HOOK_FILES:
        try:
            hooks = native_hooks.read_hooks(root, file)
        except CltreeError as error:
            raise CltreeError(f"{file}: {error}") from None
        for hook in hooks:
            if hook.script and (root / hook.script).resolve() == script.resolve():
                is_edit = set(hook.matcher.split("|")) <= _EDITING_TOOLS
                matcher = "Edit" if is_edit else hook.matcher
                event = f"{hook.event}:{matcher}" if matcher not in ("", "*") else hook.event
                events.add(_FROM_CURSOR.get(event, event))
    if len(events) != 1:
        registered = " and ".join(sorted(events)) or "no event"
        raise CltreeError(f"{script.name} is registered for {registered}: pass --event")
    return events.pop()
