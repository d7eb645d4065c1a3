"""``cltree context handoff``: write down where the work stands, or close it."""

from __future__ import annotations

import argparse
import json
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cltree.context.handoff import delivery, freshness, harnesses
from cltree.context.handoff.archive import keep_copy
from cltree.context.handoff.file import ACTIVE, ARCHIVE, active_handoff, is_stale
from cltree.context.handoff.text import handoff_text
from cltree.context.paths import real_name, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError, UsageError
from cltree.core.lock import Lock
from cltree.core.text import decode_unicode
from cltree.core.wording import printable

LARGEST_NOTE = 100_000


@dataclass
class Outcome:
    """Its fields are the keys of --json."""

    written: str | None = None
    harness: str | None = None
    archived: dict[str, str] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--note", metavar="TEXT", help="the goal, decisions and next steps; - reads standard input")
    add("--harness", metavar="NAME", help="the task harness to carry; '' drops the last one's")
    add("--close", action="store_true", help="archive the handoff, and write no new one")
    add("--prune-harnesses", action="store_true", help="list the task harnesses that are unused")
    add("--apply", action="store_true", help="with --prune-harnesses, archive them")


def run(root: Path, options: argparse.Namespace) -> int:
    writes = options.note is not None or options.harness is not None
    if writes + options.close + options.prune_harnesses > 1:
        raise UsageError("choose one: --note and --harness, --close, or --prune-harnesses")
    if options.apply and not options.prune_harnesses:
        raise UsageError("--apply goes with --prune-harnesses")
    note = _read_note(options.note or "")
    with Lock(root):  # Two agents may hand off at once, and neither's note may be lost.
        if options.prune_harnesses:
            outcome = _prune(root, options.apply)
        else:
            outcome = _close(root) if options.close else _write(root, note, options.harness)
        if outcome.written or outcome.archived:
            try:
                freshness.refresh(root)
            except CltreeError as error:
                cause = f"{delivery.SESSION_FILE} is out of date: {error}"
                raise CltreeError(f"the change is saved, but {cause}") from None
    if options.json:
        print(json.dumps({"version": 1, **asdict(outcome)}))
    else:
        _show(outcome, options)
    return 0


def _write(root: Path, note: str, asked: str | None) -> Outcome:
    previous = active_handoff(root)
    carried = previous.harness if previous else ""
    name = carried if asked is None else asked.removesuffix(".yaml")
    outcome = Outcome(written=ACTIVE)
    if asked is None and name and name not in harnesses.harness_names(root):
        outcome.warnings.append(f"harness {name} is gone, so the handoff names none")
        name = ""
    harness = harnesses.load_harness(root, name) if name else None
    files = {real_path(root, ACTIVE): handoff_text(root, note, name, outcome.warnings)}
    if harness:
        outcome.harness = name
        if harness.why_retired:
            outcome.warnings.append(f"harness {name} is {harness.why_retired}")
        if harness.is_reusable:
            used = harnesses.text_after_use(harness, is_new_use=name != carried)
            files[real_path(root, harnesses.path_of(name))] = used
    for path in files:
        if (root / path).exists() and not os.access(root / path, os.W_OK):
            raise CltreeError(f"cannot write {printable(path)}: it is read-only")
    if previous:
        if not note.strip():
            outcome.warnings.append("no --note was given; the last note is only in the archive")
        if is_stale(root, previous):
            outcome.warnings.append("the last handoff was stale: the branch had moved past it")
        outcome.archived[ACTIVE] = keep_copy(root, ACTIVE, ARCHIVE)
    for path, text in files.items():
        write_atomically(root / path, text.encode())
    return outcome


def _close(root: Path) -> Outcome:
    handoff = active_handoff(root)
    if handoff is None:
        return Outcome()
    leaving, name = {ACTIVE: ARCHIVE}, handoff.harness
    exists = bool(name) and name in harnesses.harness_names(root)
    if exists and not harnesses.load_harness(root, name).is_reusable:
        # The harness goes first, so that an interrupted close can be run again.
        leaving = {harnesses.path_of(name): harnesses.archive_of(name), **leaving}
    return Outcome(harness=name or None, archived=_archive(root, leaving))


def _prune(root: Path, apply: bool) -> Outcome:
    handoff, outcome = active_handoff(root), Outcome()
    for name in harnesses.harness_names(root):
        if handoff and name == handoff.harness:
            continue
        try:
            if reason := harnesses.why_unused(harnesses.load_harness(root, name)):
                outcome.unused[name] = reason
        except CltreeError as error:
            outcome.warnings.append(f"skipped: {error}")
    if apply:
        leaving = {harnesses.path_of(name): harnesses.archive_of(name) for name in outcome.unused}
        outcome.archived = _archive(root, leaving)
    return outcome


def _archive(root: Path, folders: dict[str, str]) -> dict[str, str]:
    """Nothing is removed until every copy is on disk."""
    for folder in folders.values():
        real_path(root, folder)
    copies = {path: keep_copy(root, path, folder) for path, folder in folders.items()}
    for path in copies:
        (root / real_name(root, path)).unlink()
    return copies


def _read_note(note: str) -> str:
    data = sys.stdin.buffer.read(LARGEST_NOTE + 1) if note == "-" else os.fsencode(note)
    if len(data) > LARGEST_NOTE:
        raise CltreeError(f"the note is longer than {LARGEST_NOTE:,} bytes")
    try:
        return decode_unicode(data)
    except UnicodeDecodeError:
        raise CltreeError("the note is not UTF-8 text") from None


def _show(outcome: Outcome, options: argparse.Namespace) -> None:
    for warning in outcome.warnings:
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    lines = [f"Unused: {name} ({reason})" for name, reason in outcome.unused.items()]
    lines += [f"Archived {path} as {copy}" for path, copy in outcome.archived.items()]
    if outcome.written:
        carrying = f", with harness {outcome.harness}" if outcome.harness else ""
        lines.append(f"Wrote {outcome.written}{carrying}")
    if outcome.unused and not options.apply:
        lines.append("Nothing was changed. Add --apply to archive them.")
    nothing = "There is no handoff to close." if options.close else "No harness is unused."
    print("\n".join(map(printable, lines or [nothing])))
