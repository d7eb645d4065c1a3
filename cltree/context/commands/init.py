"""``cltree context init``: choose fragments, show the plan, apply it, offer to commit."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from cltree.context.commands import pre_commit, prompts
from cltree.context.commands.commit import offer_to_commit
from cltree.context.commands.show import describe
from cltree.context.handoff import delivery, freshness
from cltree.context.install.apply import apply_plan
from cltree.context.install.git_hook import GitHook
from cltree.context.install.namesakes import find_namesakes
from cltree.context.install.plan import InstallPlan, make_plan
from cltree.context.library.agentfile import Agentfile, load_agentfile, new_agentfile
from cltree.context.library.catalogue import Library
from cltree.context.library.fields import TOOLS, tool_name
from cltree.context.library.rulebook import suggestions
from cltree.context.render import knowledge, project_docs
from cltree.context.render.outputs import Rendering
from cltree.context.render.renderer import render
from cltree.context.uncommitted import uncommitted
from cltree.core.errors import CltreeError, UsageError
from cltree.core.wording import printable

JSON_VERSION = 1
_SIGNS_OF_USE = {"codex": (".codex", ".agents"), "cursor": (".cursor", ".cursorrules")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tools", type=_tools, metavar="all|LIST", help=f"any of {', '.join(TOOLS)}")
    add("--fragments", type=_names, metavar="LIST", help="install these beside base")
    add("-y", "--yes", action="store_true", help="ask nothing; install base and what was named")
    add("--dry-run", action="store_true", help="show the plan and write nothing")
    add("--allow-exec-adapters", action="store_true", help="write hooks, skills and commands")
    add("--pre-commit", action="store_true", help="run the checks from git's pre-commit hook too")
    add("--no-context-bootstrap", action="store_true", help="draft no system_graph.yaml")
    project_docs.add_arguments(parser)


def run(root: Path, options: argparse.Namespace) -> int:
    asking = prompts.can_ask() and not (options.yes or options.json)
    if not (asking or options.yes or options.dry_run):
        raise UsageError("init cannot ask its questions here: pass --yes or --dry-run")
    if options.pre_commit:
        GitHook(root).installation()  # Any refusal comes before a file is written.
    library = Library(root)
    agentfile = _with_tools(root, options.tools, asking)
    suggested = _add_fragments(root, agentfile, library, options.fragments, asking)
    rendering = render(root, agentfile, library)
    agentfile.note_versions(rendering.versions)
    starters = _starter_files(root, agentfile, rendering, options)
    plan = _plan(root, agentfile, rendering, starters, options.allow_exec_adapters)
    if asking and not (options.allow_exec_adapters or options.dry_run):
        whole = _plan(root, agentfile, rendering, starters, allow_exec=True)
        # Not plan.withheld, which lacks a skill that one of the user's is in the way of.
        code = {output.path for output in rendering.outputs if output.origin.runs_code}
        listed = {*plan.withheld, *(code & {change.path for change in whole.changes})}
        plan = whole if prompts.may_write_executables(listed, options) else plan
    if not options.json:
        _show(plan, suggested)

    applying = not (options.dry_run or plan.is_empty)
    applying = applying and (not asking or prompts.confirm("Apply this plan?", default=True))
    changed_before = uncommitted(root) if asking and applying else None
    retention = agentfile.spec.settings.backup_retention
    backup = apply_plan(root, plan, retention=retention) if applying else None
    paths = [change.path for change in plan.changes]
    if (applying or (plan.is_empty and not options.dry_run)) and freshness.refresh(root):
        paths.append(delivery.SESSION_FILE)
    if options.json:
        report = {
            "applied": applying,
            "fragments": rendering.versions,
            "changes": paths,
            "withheld": list(plan.withheld),
            "renames": plan.renames,
            "suggestions": [{"id": id, "reason": reason} for id, reason in suggested.items()],
            "notes": plan.notes,
            "backup": backup and str(backup),
        }
        print(json.dumps({"version": JSON_VERSION, "root": str(root), **report}))
    elif applying:
        print(f"Installed {printable(', '.join(rendering.versions))}.")
    else:
        print("Nothing was written.")
    if changed_before is not None:
        offer_to_commit(root, paths, plan.renames, changed_before)
    if not options.dry_run and (applying or plan.is_empty):
        pre_commit.offer(root, options, asking=asking)
    return 0


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def _tools(text: str) -> list[str]:
    names = _names(text)
    if not names:
        raise argparse.ArgumentTypeError("name at least one tool")
    try:
        return list(TOOLS if names == ["all"] else dict.fromkeys(map(tool_name, names)))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _with_tools(root: Path, tools: list[str] | None, asking: bool) -> Agentfile:
    if agentfile := load_agentfile(root):
        if tools and set(tools) != set(agentfile.spec.tools):
            agentfile.set_tools(tools)
        return agentfile
    if not tools:
        tools = ["claude-code"]
        for tool, signs in _SIGNS_OF_USE.items():
            if any((root / sign).exists() for sign in signs):
                tools.append(tool)
        if asking:
            tools = prompts.choose_many("Which agents?", {tool: tool for tool in TOOLS}, tools)
        if not tools:
            raise CltreeError("no agent was chosen, so nothing was written")
    return new_agentfile(root, tools)


def _add_fragments(
    root: Path, agentfile: Agentfile, library: Library, named: list[str] | None, asking: bool
) -> dict[str, str]:
    """Add what is named or picked. Returns the suggestions still open, each with its reason."""
    installed = set(agentfile.fragment_ids())
    settled = {"base", *installed, *(declined.id for declined in agentfile.spec.declined)}
    suggested = {s.id: s.reason for s in suggestions(root, library) if s.id not in settled}
    if named is None and asking:
        labels = {id: f"{id} (suggested: {reason})" for id, reason in suggested.items()}
        for id in sorted(set(library.ids()) - settled - set(labels)):
            labels[id] = f"{id}: {library.latest(id).description}"
        question = "Which fragments, beside base?"
        named = prompts.choose_many(question, labels, suggested) if labels else []
        for id in [id for id in suggested if id not in named]:
            agentfile.decline(id, "not chosen at init")
            del suggested[id]
    for id in dict.fromkeys(("base", *(named or ()))):
        suggested.pop(id, None)
        if id in installed:
            continue
        fragment, params = library.latest(id), {}
        for name, param in fragment.params.items() if asking else ():
            answer = _ask_parameter(f"{id}: {param.description or name}", param.default)
            if answer != param.default:
                params[name] = answer
        agentfile.add_fragment(id, fragment.version, params)
    return suggested


def _ask_parameter(question: str, default: str | None) -> str:
    while True:
        answer = prompts.ask_text(question, default or "").strip()
        if answer or default is not None:
            return answer or default or ""


def _starter_files(
    root: Path, agentfile: Agentfile, rendering: Rendering, options: argparse.Namespace
) -> Callable[[], dict[str, bytes]]:
    """Read anew for each plan, as the user may save one while a question waits."""
    extraction, name = (
        knowledge.add_facts(root, rendering),
        agentfile.spec.project.name or root.name,
    )

    def read() -> dict[str, bytes]:
        skips = options.no_context_bootstrap
        graph = {} if skips else knowledge.first_system_graph(root, name, extraction)
        return graph | project_docs.doc_files(root, name, rendering, options, has_graph=bool(graph))

    return read


def _plan(
    root: Path,
    agentfile: Agentfile,
    rendering: Rendering,
    starters: Callable[[], dict[str, bytes]],
    allow_exec: bool,
) -> InstallPlan:
    renames, renamed_files = find_namesakes(root, rendering) if allow_exec else ({}, {})
    files = {agentfile.path.name: agentfile.dump(), **renamed_files, **starters()}
    return make_plan(root, rendering, allow_exec=allow_exec, extra_files=files, renames=renames)


def _show(plan: InstallPlan, suggested: dict[str, str]) -> None:
    print(describe(plan, patch=False, colour=False).rstrip("\n"))
    for id, reason in suggested.items():
        print(printable(f"Suggested (--fragments {id}): {reason}"))
