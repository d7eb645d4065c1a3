"""The three drafts for AGENTS.md. Each is a region, so correcting one leaves the rest current."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from cltree.context.facts.scope import ScopeFiles
from cltree.context.handoff.layers import read_plain_text
from cltree.context.library.survey import survey_of
from cltree.context.overview.folder import Folder
from cltree.context.overview.purpose import purpose_of
from cltree.context.overview.tasks import ROLES
from cltree.context.overview.toolchains import TOOLCHAINS
from cltree.context.regions import region_text
from cltree.context.text import code_span
from cltree.core.errors import CltreeError

MEMORY = "AGENTS.md"
_REGION = "project-"
_MOST_COMMANDS = 6
_MOST_SUBPROJECTS = 6
_MOST_FOLDERS = 25
_MOST_EXAMPLES = 10
_SUCH_AS = ", including "
_NO_SUBPROJECT = re.compile(
    r"docs?|examples?|samples?|tests?|fixtures|bench\w*|fuzz", re.IGNORECASE
)
# What cltree writes must not change the draft.
_OWN_FILES = re.compile(r"(AGENTS|CLAUDE|PROJECT-CONTEXT)\.md")
_SOURCE_FILE = re.compile(
    r"(?!.*(config|[._-]test|\.d)\.)\w.*\.([cm]?[jt]sx?|py|go|rs|rb|php|exs?|java|kt|cs|c|cpp|sh)"
)


def draft_overview(root: Path) -> tuple[dict[str, str], list[str]]:
    """Markdown by region, and a warning for each manifest that could not be read."""
    survey = survey_of(root)
    scope = ScopeFiles(root, survey, ".", [], {})
    files: dict[str, list[str]] = {}
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    for path, names in sorted(survey.names_by_folder.items()):
        top, _, below = path.partition("/")
        if top.startswith(".") or all(map(_OWN_FILES.fullmatch, names)):
            continue
        files.setdefault(top, []).extend(() if below else names)
        if top and not below.startswith((".", "__pycache__")) and top != "__pycache__":
            sizes[top][below and below.partition("/")[0] + "/"] += len(names)
    top_folder = Folder(scope, "", files.pop("", []))
    inner = [Folder(scope, f"{name}/", files[name]) for name in sorted(files)]
    purpose = purpose_of(top_folder)
    bodies = {
        "purpose": _fenced(purpose) if purpose else "",
        "commands": "\n".join(_commands(top_folder, inner)),
        "layout": "".join(_layout(top_folder, sizes, _drafted_layout(root))),
    }
    drafts = {_REGION + id: f"## {id.title()}\n\n{body}" for id, body in bodies.items() if body}
    return drafts, scope.warnings()


def _fenced(lines: list[str]) -> str:
    """In a fence nothing is markup, and Claude Code takes no @name for a file to import."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", " ".join(lines))))
    return "\n".join([f"{fence}text", *lines, fence, ""])


def _commands(top: Folder, inner: list[Folder]) -> Iterator[str]:
    """They are set apart by blank lines, as git merges no changes to lines that touch."""
    found = {toolchain: list(toolchain(top)) for toolchain in TOOLCHAINS}
    by_folder = {"": [command for commands in found.values() for command in commands]}
    # As in frontend/ beside backend/. A toolchain at the top runs its own members.
    unused = [toolchain for toolchain, commands in found.items() if not commands]
    for folder in inner:
        if len(by_folder) > _MOST_SUBPROJECTS or _NO_SUBPROJECT.fullmatch(folder.prefix[:-1]):
            continue
        if commands := [command for toolchain in unused for command in toolchain(folder)]:
            by_folder[folder.prefix] = commands
    for prefix, commands in by_folder.items():
        if prefix:
            yield f"- In {code_span(prefix)}:\n"
        for role in ROLES:
            lines = list(dict.fromkeys(it.line for it in commands if it.role == role))
            if lines:
                listed = ", ".join(map(code_span, lines[:_MOST_COMMANDS]))
                yield f"{'  ' * bool(prefix)}- {role}: {listed}\n"


def _layout(top: Folder, sizes: dict[str, Counter[str]], before: str) -> Iterator[str]:
    """It loses what has gone and gains nothing, or two branches that add code would clash."""
    # A formatter may have wrapped the lines, or changed their bullets.
    items = re.split(r"(?m)^[-*+] +", before)[1:]
    lines = ("- " + re.sub(r"\s*\n\s*", " ", item.strip()) for item in items)
    old_lines = {line.partition(_SUCH_AS)[0]: line for line in lines}

    def line(start: str, weights: Counter[str]) -> str:
        names = [name for name, _ in weights.most_common(_MOST_EXAMPLES) if name]
        if start in old_lines:
            kept = old_lines[start].removeprefix(start)
            names = [name for name in weights if name and code_span(name) in kept]
        examples = ", ".join(map(code_span, sorted(names)))
        return f"{start}{examples and _SUCH_AS}{examples}\n"

    each = {f"- {code_span(f'{name}/')}": sizes[name] for name in sorted(sizes)}
    many = {"- Many folders": Counter({f"{name}/": sizes[name].total() for name in sorted(sizes)})}
    sources = Counter(filter(_SOURCE_FILE.fullmatch, top.names))
    at_top = {"- Source files at the top": sources} if sources else {}
    entries = {start: it for start, it in (each | many | at_top).items() if start in old_lines}
    entries = entries or (each if len(each) <= _MOST_FOLDERS else many) | at_top
    return (line(start, weights) for start, weights in entries.items())


def _drafted_layout(root: Path) -> str:
    try:
        return region_text(read_plain_text(root, MEMORY), MEMORY, f"{_REGION}layout") or ""
    except CltreeError:  # Planning names the fault.
        return ""
