"""``cltree context doctor``: find faults, each with its fix. It writes nothing."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from cltree.commands.report import hanging
from cltree.context.commands.agent_checks import check_agents
from cltree.context.commands.diagnostic import Diagnostic
from cltree.context.install.draft import Draft
from cltree.context.install.manifest import Record, load_manifest
from cltree.context.install.plan import make_plan
from cltree.context.install.slots import Slot
from cltree.context.library.agentfile import NAMES, Agentfile, load_agentfile
from cltree.context.library.catalogue import Library
from cltree.context.library.fields import TOOLS
from cltree.context.paths import BACKUPS, MANIFEST, is_manifest, real_path
from cltree.context.render.knowledge import add_facts
from cltree.context.render.renderer import render
from cltree.context.text import NotTextError
from cltree.core.errors import CltreeError
from cltree.core.wording import counted, printable

JSON_VERSION = 1
_APPLY = "cltree context update --apply"
_APPLY_ALL = f"{_APPLY} --allow-exec-adapters"
_RUNS_CODE = ("executable_hook", "skill", "slash_command")
_UNREADABLE = {
    "region": ("broken-region", "repair the markers at that line"),
    "entry": ("invalid-json", "correct it; comments and trailing commas are not allowed"),
    "file": ("blocked", "make it a regular, readable file inside the project"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the flags that every action has."""


def run(root: Path, options: argparse.Namespace) -> int:
    findings = sorted(examine(root), key=lambda finding: not finding.is_fault)
    faults = sum(finding.is_fault for finding in findings)
    if options.json:
        rows = [finding._asdict() for finding in findings]
        print(json.dumps({"version": JSON_VERSION, "root": str(root), "findings": rows}))
        return int(bool(faults))
    for _, path, problem, fix, is_fault in findings:
        located = problem if path in problem.partition(": ")[0] else f"{path}: {problem}"
        print("fault" if is_fault else "note ", hanging(located, 6))
        print("      fix:", printable(fix))
    print(f"{counted(faults, 'fault')}." if faults else "No faults.")
    return int(bool(faults))


def examine(root: Path) -> list[Diagnostic]:
    findings: list[Diagnostic] = []
    try:
        if (agentfile := load_agentfile(root)) is None:
            findings.append(Diagnostic("agentfile", NAMES[0], "missing", "cltree context init"))
    except CltreeError as error:
        agentfile = None
        findings.append(Diagnostic("agentfile", NAMES[0], str(error), "correct the file"))
    tools = agentfile.spec.tools if agentfile else TOOLS
    scopes = [scope.path for scope in agentfile.spec.project.scopes] if agentfile else []
    findings += check_agents(root, tools, scopes)
    unparsed = {finding.path for finding in findings if finding.check == "invalid-json"}
    findings += _managed(root, unparsed, is_expected=agentfile is not None)
    unread = {f.path for f in findings if f.check == "encoding" and f.is_fault}
    findings = [f for f in findings if f.is_fault or f.path not in unread]
    gone = {("missing-script", f.path) for f in findings if f.check == "missing"}
    findings = [finding for finding in findings if (finding.check, finding.path) not in gone]
    if agentfile:
        causes = {"manifest", *(check for check, _ in _UNREADABLE.values())}
        is_readable = not unread and all(finding.check not in causes for finding in findings)
        findings += _next_update(root, agentfile, is_readable=is_readable)
    return list(dict.fromkeys(findings))


def _managed(root: Path, unparsed: set[str], *, is_expected: bool) -> Iterator[Diagnostic]:
    try:
        manifest = load_manifest(root)
    except CltreeError as error:
        yield Diagnostic("manifest", MANIFEST, str(error), f"restore it from git or {BACKUPS}")
        return
    if manifest is None and is_expected:
        yield Diagnostic("manifest", MANIFEST, "missing", _APPLY)
    draft = Draft(root, {})
    for record in manifest.records if manifest else ():
        if record.path not in unparsed:
            yield from _compare(draft, record)


def _compare(draft: Draft, record: Record) -> Iterator[Diagnostic]:
    check, fix = _UNREADABLE["file"]
    try:
        real_path(draft.root, record.path)
        check, fix = _UNREADABLE[record.kind]
        current = Slot(draft, record, {record.last_applied_hash}).read()
    except NotTextError:
        yield Diagnostic("encoding", record.path, "it is not UTF-8 text", "save it as UTF-8")
        return
    except CltreeError as error:
        yield Diagnostic(check, record.path, str(error), fix)
        return
    what = "it" if record.kind == "file" else f"its {record.kind} {record.id}"
    if current is None:
        fix = _APPLY_ALL if record.capability in _RUNS_CODE else _APPLY
        yield Diagnostic("missing", record.path, f"{what} is missing", fix)
    elif not record.wrote(current):
        is_new = not record.edit_kept
        problem = f"{what} differs from what cltree wrote" if is_new else f"{what} has a kept edit"
        fix = f"{_APPLY}, which offers to keep, promote or discard the edit"
        yield Diagnostic("edited", record.path, problem, fix, is_fault=is_new)


def _next_update(root: Path, agentfile: Agentfile, *, is_readable: bool) -> Iterator[Diagnostic]:
    name = agentfile.path.name
    try:
        rendering = render(root, agentfile, Library(root))
        add_facts(root, rendering)
    except CltreeError as error:
        fix = f"change the fragments or pins in {name}, or correct the fragment in its library"
        yield Diagnostic("dependency", name, str(error), fix)
        return
    if not is_readable:
        return  # Planning would only meet the same fault again.
    try:
        plan = make_plan(root, rendering, allow_exec=False)
    except CltreeError as error:
        yield Diagnostic("blocked", name, f"no update can run: {error}", "correct the file named")
        return
    if plan.was_interrupted:
        yield Diagnostic("interrupted", MANIFEST, "an apply was cut short", _APPLY_ALL)
    elif any(not is_manifest(change.path) for change in plan.changes):
        yield Diagnostic("pending", name, "an update is due", _APPLY, is_fault=False)
    if plan.withheld:
        problem = f"{counted(len(plan.withheld), 'file')} of hooks, skills or commands not written"
        yield Diagnostic("pending", name, problem, _APPLY_ALL, is_fault=False)
