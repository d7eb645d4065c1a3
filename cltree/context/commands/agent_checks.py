"""Mistakes that make an agent ignore, cut short or repeat what its files say."""

from __future__ import annotations

import difflib
import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from cltree.context.commands.diagnostic import Diagnostic
from cltree.context.install import native_hooks
from cltree.context.install.native_hooks import Hook, read_hooks
from cltree.context.library.front_matter import split_front_matter
from cltree.core.errors import CltreeError, not_utf_8
from cltree.core.git import GitError, run_git, split_paths
from cltree.core.text import decode
from cltree.settings.file import parse_toml, read_text

_CODEX_BUDGET = 32 * 1024
_CODEX_CONFIG = ".codex/config.toml"
_SKILL_FOLDERS = (".claude/skills", ".agents/skills", ".cursor/skills")
_CODEX_EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    *("PermissionRequest", "PreCompact", "PostCompact", "SubagentStart", "SubagentStop"),
)
_CLAUDE_EVENTS = (
    *_CODEX_EVENTS,
    *("Setup", "Notification", "PostToolUseFailure", "PostToolBatch", "PermissionDenied"),
    *("StopFailure", "TeammateIdle", "TaskCreated", "TaskCompleted", "InstructionsLoaded"),
    *("ConfigChange", "CwdChanged", "FileChanged", "WorktreeCreate", "WorktreeRemove"),
    *("Elicitation", "ElicitationResult", "UserPromptExpansion", "MessageDisplay"),
    *("PreModelSwitch", "PostModelSwitch", "DirectoryAdded"),
)
_CURSOR_EVENTS = (
    *("sessionStart", "sessionEnd", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"),
    *("postToolUseFailure", "subagentStart", "subagentStop", "preCompact", "beforeReadFile"),
    *("beforeShellExecution", "afterShellExecution", "beforeMCPExecution", "afterMCPExecution"),
    *("afterFileEdit", "afterAgentResponse", "afterAgentThought", "beforeTabFileRead"),
    *("afterTabFileEdit", "workspaceOpen"),
)
_EVENTS = {native_hooks.CODEX: _CODEX_EVENTS, native_hooks.CURSOR: _CURSOR_EVENTS}
_CLAUDE_NAMES = {"afterfileedit": "posttooluse", "beforesubmitprompt": "userpromptsubmit"}
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`|<!--.*?-->", re.M | re.S)


def check_agents(
    root: Path, tools: Collection[str], scopes: Collection[str]
) -> Iterator[Diagnostic]:
    folders = _memory_folders(root, scopes)
    if "codex" in tools:
        yield from _codex_memory(root, folders)
    if "claude-code" in tools:
        yield from _claude_imports(root, folders)
    yield from _encodings(root, folders)
    yield from _hooks(root)
    yield from _skill_names(root)
    for rule in sorted((root / ".cursor/rules").rglob("*.md")):
        path = str(rule.relative_to(root))
        yield Diagnostic("cursor-rule", path, "Cursor ignores .md rules", f"rename it {rule.name}c")


def _memory_folders(root: Path, scopes: Collection[str]) -> list[PurePosixPath]:
    patterns = (":(glob)**/AGENTS.md", ":(glob)**/AGENTS.override.md")
    try:
        found = split_paths(run_git(root, "ls-files", "-zco", "--exclude-standard", *patterns))
    except GitError:
        found = []
    return sorted({*map(PurePosixPath, (".", *scopes)), *(PurePosixPath(p).parent for p in found)})


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _codex_config(root: Path) -> dict[str, object]:
    try:
        return parse_toml(read_text(str(root / _CODEX_CONFIG)))
    except (OSError, ValueError):
        return {}


def _codex_memory(root: Path, folders: list[PurePosixPath]) -> Iterator[Diagnostic]:
    setting = _codex_config(root).get("project_doc_max_bytes")
    budget = setting if isinstance(setting, int) else _CODEX_BUDGET
    for folder in folders:
        path = str(folder / "AGENTS.md")
        if _size(root / path) and _size(root / folder / "AGENTS.override.md"):
            problem = "Codex reads the AGENTS.override.md beside it instead"
            yield Diagnostic("hidden", path, problem, "merge the override into it and delete that")
        own, *above = (
            _size(root / step / "AGENTS.override.md") or _size(root / step / "AGENTS.md")
            for step in (folder, *folder.parents)
        )
        if sum(above) <= budget < (total := own + sum(above)):
            problem = f"with those above it, it is {total:,} bytes, and Codex reads {budget:,}"
            fix = f"move text into skills, or raise project_doc_max_bytes in {_CODEX_CONFIG}"
            yield Diagnostic("too-long", path, problem, fix)


def _claude_imports(root: Path, folders: list[PurePosixPath]) -> Iterator[Diagnostic]:
    for folder in folders:
        agents = root / folder / "AGENTS.md"
        files = [root / folder / name for name in ("CLAUDE.md", ".claude/CLAUDE.md")]
        files = [file for file in files if file.is_file()]
        if files and agents.is_file() and not any(_reaches(file, agents, 4) for file in files):
            problem = "it neither imports nor links to AGENTS.md, so Claude Code skips that"
            fix = f"add the line @{os.path.relpath(agents, files[0].parent)}"
            yield Diagnostic("no-import", str(files[0].relative_to(root)), problem, fix)


def _reaches(file: Path, target: Path, hops: int) -> bool:
    if not os.path.isfile(file):
        return False
    if file.samefile(target):
        return True
    prose = _CODE.sub("", decode(file.read_bytes())) if hops else ""
    imports = set(re.findall(r"(?<!\S)@(\S+)", prose))
    return any(_reaches(file.parent / name, target, hops - 1) for name in imports)


def _encodings(root: Path, folders: list[PurePosixPath]) -> Iterator[Diagnostic]:
    for path in (str(folder / name) for folder in folders for name in ("AGENTS.md", "CLAUDE.md")):
        try:
            if _size(root / path):
                (root / path).read_bytes().decode()
        except UnicodeDecodeError as error:
            problem = f"{not_utf_8(error)}, so agents misread it"
            yield Diagnostic("encoding", path, problem, "save it as UTF-8", is_fault=False)
        except OSError:
            continue  # The check of managed files names the cause.


def _hooks(root: Path) -> Iterator[Diagnostic]:
    hooks: list[Hook] = []
    for file in native_hooks.HOOK_FILES:
        try:
            hooks += read_hooks(root, file)
        except CltreeError as error:
            fix = "correct it: JSON is UTF-8, without comments or trailing commas"
            yield Diagnostic("invalid-json", file, str(error), fix)
    from_claude = {_identity(hook) for hook in hooks if hook.file.startswith(".claude/")}
    for hook in hooks:
        yield from _event_and_script(root, hook)
        if hook.file == native_hooks.CURSOR and hook.command and _identity(hook) in from_claude:
            problem = f"Cursor runs {hook.script or hook.command} twice: it runs Claude's hooks too"
            yield Diagnostic("runs-twice", hook.file, problem, "remove it from this file")
    if any(hook.file == native_hooks.CODEX for hook in hooks):
        problem = "Codex runs a new or changed hook only once you trust it"
        yield Diagnostic(
            "trust", native_hooks.CODEX, problem, "run /hooks in Codex", is_fault=False
        )
        if "hooks" in _codex_config(root):
            problem, fix = "Codex warns of hooks in two files", f"move them to {native_hooks.CODEX}"
            yield Diagnostic("two-hook-files", _CODEX_CONFIG, problem, fix, is_fault=False)


def _identity(hook: Hook) -> tuple[str, str]:
    event = hook.event.lower()
    return _CLAUDE_NAMES.get(event, event), hook.script or hook.command


def _event_and_script(root: Path, hook: Hook) -> Iterator[Diagnostic]:
    known = _EVENTS.get(hook.file, _CLAUDE_EVENTS)
    if hook.event not in known:
        (nearest,) = difflib.get_close_matches(hook.event, known, 1, 0)
        problem = f"{hook.event} is not a known event"
        yield Diagnostic("unknown-event", hook.file, problem, f"use a known one, such as {nearest}")
    if not (script := hook.script):
        return
    if not os.path.isfile(root / script):
        problem, fix = f"{hook.file} runs it, and it is missing", "restore it, or remove the hook"
        yield Diagnostic("missing-script", script, problem, fix)
    elif not (hook.has_interpreter or os.access(root / script, os.X_OK)):
        fix = f"chmod +x {shlex.quote(script)}"
        yield Diagnostic("not-executable", script, "this hook's script is not executable", fix)


def _skill_names(root: Path) -> Iterator[Diagnostic]:
    for folder in _SKILL_FOLDERS:
        for file in sorted(filter(Path.is_file, (root / folder).glob("*/SKILL.md"))):
            path, expected = str(file.relative_to(root)), file.parent.name
            fields, _ = split_front_matter(decode(file.read_bytes()))
            # Only Claude Code falls back on the folder's name.
            name = fields.get("name", expected if folder == ".claude/skills" else None)
            if str(name) != expected:
                problem = f"its name is {name or 'missing'}, and its folder's is {expected}"
                yield Diagnostic("skill-name", path, problem, f"write name: {expected} at its top")
