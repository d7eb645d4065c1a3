"""``cltree doctor``: run every check, and report each fault with its fix."""

from __future__ import annotations

import json
import os

from cltree.commands.arguments import CommandParser
from cltree.commands.report import hanging, wants_colour
from cltree.core.wording import counted, printable
from cltree.doctor.check import Check
from cltree.doctor.hooks import check_hooks
from cltree.doctor.keys import check_keys, show_keys
from cltree.doctor.programs import check_claude, check_git
from cltree.doctor.storage import check_project_settings, check_settings, check_state, check_watches
from cltree.doctor.terminal import check_terminal
from cltree.settings.user import load_settings
from cltree.workspace.locate import find_project

JSON_VERSION = 1
_COLOURS = {"ok": "32", "warning": "33", "fault": "1;31", "skipped": "2"}


def build_parser() -> CommandParser:
    parser = CommandParser(
        "cltree doctor",
        "Check Claude Code, git, the terminal and cltree's own files.",
        "Each problem comes with its fix. The exit status is 1 if there is a fault.",
    )
    parser.add_argument("-p", "--path", metavar="DIR", help="the project (default: this one)")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--json", action="store_true", help="print one JSON object")
    form("--keys", action="store_true", help="show the bytes that Claude would get for each key")
    return parser


def main(arguments: list[str]) -> int:
    flags = build_parser().parse_args(arguments)
    if flags.keys:
        show_keys(load_settings().keymap)
        return 0
    settings, settings_finding = check_settings()
    saved_path = None if settings.path == os.curdir else settings.path
    root = find_project(saved_path if flags.path is None else flags.path)
    findings = [
        check_claude(root, settings.command),
        check_git(root),
        *check_terminal(),
        check_keys(settings.keymap),
        check_watches(root),
        settings_finding,
        *check_project_settings(root),
        check_hooks(root, settings),
        check_state(),
    ]
    if flags.json:
        rows = [finding._asdict() for finding in findings]
        print(json.dumps({"version": JSON_VERSION, "root": str(root), "findings": rows}))
    else:
        _print_report(findings)
    return int(any(finding.status == "fault" for finding in findings))


def _print_report(findings: list[Check]) -> None:
    has_colour = wants_colour()
    for check, status, detail, fix in findings:
        label = f"\x1b[{_COLOURS[status]}m{status:<8}\x1b[m" if has_colour else f"{status:<8}"
        print(f"{label} {check:<12} {hanging(detail, 22)}")
        if fix:
            print(f"{'':<8} fix: {printable(fix)}")
    statuses = [finding.status for finding in findings]
    print(f"\n{', '.join(counted(statuses.count(kind), kind) for kind in ('fault', 'warning'))}")
