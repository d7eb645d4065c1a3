"""Decides, reading only, what an apply would change and what is the user's to keep."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from cltree.context.generated import FACTS_SUFFIX
from cltree.context.ignored import ignored_among, rules_to_keep_ignored, with_rules
from cltree.context.install.draft import Draft, FileChange
from cltree.context.install.facts_files import plan_facts
from cltree.context.install.manifest import Manifest, Record, load_manifest, record_files
from cltree.context.install.slots import Slot, record_of, rendered_text
from cltree.context.meaning import is_same, meaning
from cltree.context.paths import (
    AGENT_FOLDERS,
    BACKUPS,
    HOOK_LISTS,
    OVERRIDES,
    PENDING,
    UNFINISHED_WRITE,
    can_run_code,
    list_files,
    real_path,
)
from cltree.context.render.outputs import File, Output, Rendering
from cltree.context.text import digest, from_utf8, plain, with_line_ends_of
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

Choice = Literal["keep", "promote", "discard"]
_Place = tuple[str, str, str, tuple[str, ...]]
_NOTHING: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class LocalEdit:
    path: str
    label: str
    key: str
    """What `choices` knows it by."""
    base: str | None
    """None if cltree never wrote here."""
    yours: str
    new: str | None
    """None if its fragment no longer renders it."""
    choice: Choice


@dataclass(frozen=True)
class Missing:
    path: str
    label: str


@dataclass
class InstallPlan:
    changes: list[FileChange] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    edits: list[LocalEdit] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    dropped: list[Record] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    manifest: Manifest = field(default_factory=lambda: Manifest(records=[]))
    facts: list[str] = field(default_factory=list)
    was_interrupted: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.renames or self.was_interrupted)

    @property
    def has_drift(self) -> bool:
        """Code that was never allowed in, and files that were never managed, are not drift."""
        installed = {record.path for record in self.manifest.records}
        is_edited = any(edit.base is not None for edit in self.edits)
        return not self.is_empty or is_edited or not installed.isdisjoint(self.withheld)


def make_plan(
    root: Path,
    rendering: Rendering,
    *,
    allow_exec: bool,
    extra_files: Mapping[str, bytes] = _NOTHING,
    renames: Mapping[str, str] = _NOTHING,
    choices: Mapping[str, Choice] = _NOTHING,
) -> InstallPlan:
    real_path(root, BACKUPS)
    draft = Draft(root, renames)
    planner = _Planner(draft, allow_exec, choices)
    plan = planner.plan
    plan.notes += dict.fromkeys(rendering.notes)
    for path, data in extra_files.items():
        draft.file(path).after = data
    facts = [each for each in rendering.outputs if isinstance(each, File) and _is_facts(each)]
    plan.facts = [file.path for file in facts]
    for output in rendering.outputs:
        if output.path not in plan.facts:
            planner.install(output)
    planner.remove_the_rest(rendering.held)
    plan.notes += plan_facts(draft, facts, planner.recorded_paths(), rendering.held)
    _write_manifest(draft, plan.manifest)
    _remove_unfinished_writes(draft, was_interrupted=plan.was_interrupted)
    planner.mend_scripts()
    plan.changes, plan.renames = draft.changes(), draft.renames
    plan.withheld = list(dict.fromkeys(plan.withheld))
    return plan


def _is_facts(file: File) -> bool:
    return file.origin.capability == "ontology" and file.path.endswith(FACTS_SUFFIX)


def _write_manifest(draft: Draft, manifest: Manifest) -> None:
    files = manifest.files()
    for path in set(record_files(draft.root)) - set(files):
        draft.remove(path)
    for path, data in files.items():
        old = draft.read(path) or ""
        if not is_same(path, old, data.decode()):
            draft.write(path, with_line_ends_of(old, data.decode()))


def _remove_unfinished_writes(draft: Draft, *, was_interrupted: bool) -> None:
    """A kill leaves them. Among the user's own files, one may be another command's, under way."""
    for folder in sorted(draft.folders()):
        if was_interrupted or not AGENT_FOLDERS.isdisjoint(folder.split("/")):
            for path in list_files(draft.root, folder, UNFINISHED_WRITE):
                draft.remove(path)


class _Planner:
    def __init__(self, draft: Draft, allow_exec: bool, choices: Mapping[str, Choice]) -> None:
        self._draft, self._allow_exec, self._choices = draft, allow_exec, choices
        manifest, pending = load_manifest(draft.root), load_manifest(draft.root, PENDING)
        self.plan = InstallPlan(was_interrupted=pending is not None)
        self._keep = self.plan.manifest.records.append
        self._done: set[_Place] = set()
        self._scripts: list[str] = []
        self._users_skills: tuple[str, ...] = ()
        self._recorded = {self._place(r): r for r in (manifest.records if manifest else ())}
        # After a kill, each place holds what either the old or the new manifest says.
        self._candidates: dict[_Place, list[Record]] = defaultdict(list)
        for record in (*self._recorded.values(), *(pending.records if pending else ())):
            self._candidates[self._place(record)].append(record)

    def install(self, output: Output) -> None:
        record = record_of(output)
        record.check_path()
        place = self._place(record)
        if place in self._done:
            return  # A link makes two agents share it.
        if record.path.startswith(self._users_skills):
            return
        self._done.add(place)
        slot, current, old = self._look(place, record)
        override = slot.read_override()
        wanted = rendered_text(output) if override is None else override
        if current is None:
            if old:
                self.plan.missing.append(Missing(record.path, record.label))
        elif not (record.is_same(current, wanted) or (old and old.wrote(current))):
            if old and record.capability == "task_harness":  # Using one writes in it.
                self._keep(old)
                return
            choice = self._note_edit(record, old, current, wanted)
            if choice == "keep":
                if old is None and record.path.endswith("/SKILL.md"):
                    self._users_skills += (record.path.removesuffix("SKILL.md"),)
                return
            if choice == "promote":
                if override is not None and not (old and old.wrote(override)):
                    path = printable(record.override_path)
                    raise CltreeError(f"{path} was edited too; merge the two by hand")
                override = wanted = plain(current)
                self._write_override(place[0], record.override_path, wanted)
        if override is not None:
            self.plan.overrides.append(record.override_path)
            hidden = digest(meaning(record.path, rendered_text(output)))
            known = (hidden, record.last_applied_hash)
            record = record.model_copy(update={"base_rendered_hash": hidden})
            if old and (old.base_rendered_hash or old.last_applied_hash) not in known:
                self.plan.notes.append(f"{record.override_path} hides new text in {record.label}")
        runs_code = output.origin.runs_code or can_run_code(place[0])
        if runs_code and not self._allow_exec and slot.needs_write(output, wanted):
            self.plan.withheld.append(record.path)
            if old:
                self._keep(old)
            return
        slot.write(output, wanted)
        if isinstance(output, File) and output.mode & 0o100 and wanted == plain(wanted):
            self._scripts.append(record.path)
        # The manifest is tracked, so it holds none of the user's text from an ignored file.
        is_private = override is not None and ignored_among(self._draft.root, [record.path])
        applied, base = digest(wanted), plain(wanted)
        if old and old.base_text and old.wrote(wanted):  # A formatter reaches libraries too.
            applied, base = old.last_applied_hash, old.base_text
        base = "" if "\0" in wanted or is_private else base
        self._keep(record.model_copy(update={"last_applied_hash": applied, "base_text": base}))

    def recorded_paths(self) -> list[str]:
        return [records[0].path for records in self._candidates.values()]

    def mend_scripts(self) -> None:
        """Line ends are no drift, so they are put right only along with another change."""
        is_changing = bool(self._draft.changes())
        for path in self._scripts:
            text = from_utf8(self._draft.file(path).after or b"")
            if text != plain(text) and is_changing:
                self._draft.write(path, plain(text))
            elif text != plain(text):
                fix = "delete it, and update with --allow-exec-adapters"
                self.plan.notes.append(f"{path} may not run with CRLF or a byte-order mark; {fix}")

    def remove_the_rest(self, held: set[str]) -> None:
        rest = [item for item in self._candidates.items() if item[0] not in self._done]
        for place, records in sorted(rest, key=lambda item: item[1][0].kind != "entry"):
            slot, current, old = self._look(place, records[0])
            if old is None:
                continue
            if old.fragment_id in held or self._is_registered(old):
                self._keep(old)
                if current is None:
                    self.plan.missing.append(Missing(old.path, old.label))
            elif current is not None:
                is_edited = not old.wrote(current)
                if not is_edited or self._note_edit(old, old, current, None) == "discard":
                    self.plan.dropped.append(old)
                    if slot.read_override() is not None:
                        self.plan.notes.append(f"your text stays in {old.override_path}")
                    slot.remove()

    def _write_override(self, source: str, path: str, text: str) -> None:
        self._draft.write(path, text)
        if rules := rules_to_keep_ignored(self._draft.root, {source: path}, OVERRIDES):
            file = f"{OVERRIDES}/.gitignore"
            self._draft.write(file, with_rules(self._draft.read(file) or "", rules))

    def _is_registered(self, record: Record) -> bool:
        """A dropped hook's script stays for as long as an entry that the user edited runs it."""
        is_script = record.kind == "file" and record.capability == "executable_hook"
        return is_script and any(record.path in (self._draft.read(p) or "") for p in HOOK_LISTS)

    def _look(self, place: _Place, record: Record) -> tuple[Slot, str | None, Record | None]:
        candidates = self._candidates.get(place, [])
        slot = Slot(self._draft, record, {r.last_applied_hash for r in (record, *candidates)})
        current = slot.read()
        matching = (r for r in candidates if current is not None and r.wrote(current))
        return slot, current, next(matching, self._recorded.get(place))

    def _note_edit(self, record: Record, old: Record | None, yours: str, new: str | None) -> Choice:
        key = "\0".join((record.path, record.id, *record.location))
        choice = self._choices.get(key, "keep")
        if new is None and choice == "promote":
            choice = "keep"
        base = old.base_text if old else None
        self.plan.edits.append(LocalEdit(record.path, record.label, key, base, yours, new, choice))
        if old and choice == "keep":
            self._keep(old.model_copy(update={"edit_kept": True}))
        return choice

    def _place(self, record: Record) -> _Place:
        return self._draft.real(record.path), record.kind, record.id, record.location
