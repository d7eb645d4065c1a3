"""The edit guard: pure checks, and `ToolCheck`, which gathers the facts for a hook."""

from __future__ import annotations

import os
import stat

from cltree.claude.ledger.lines import in_words, merged
from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.core.wording import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from cltree.claude.guard.policy import Policy
    from cltree.claude.ledger.lines import Ranges

UNCHANGED, PROTECTED, MISSING, NOTEBOOK, UNREAD, STALE, NO_MATCH, AMBIGUOUS = 1, 2, 4, 5, 6, 7, 8, 9
UNREAD_WRITE = 2
SEARCH_LIMIT_BYTES = 10_000_000
_STEP_LIMIT_CHARACTERS = 10 * SEARCH_LIMIT_BYTES  # Steps of replace-all can multiply a text.


class Refusal:
    def __init__(self, code: int, message: str) -> None:
        self.code, self.message = code, printable(message)


class Edit:
    def __init__(self, old: str, new: str, replace_all: bool = False) -> None:
        self.old, self.new, self.replace_all = old, new, replace_all


class Target:
    """The facts about a file. Without `text`, the old strings are not looked for."""

    def __init__(
        self,
        name: str,
        *,
        kind: str = "file",  # Or "missing", or "other" for a folder, pipe or device.
        protected_by: str | None = None,
        is_notebook: bool = False,
        knowledge: str = "unread",
        text: str | None = None,
        unread_lines: Ranges = (),
    ) -> None:
        self.name, self.kind, self.protected_by = name, kind, protected_by
        self.is_notebook, self.knowledge, self.text = is_notebook, knowledge, text
        self.unread_lines = unread_lines


def check_edit(target: Target, edits: Sequence[Edit]) -> Refusal | None:
    """The first reason to refuse these edits, each made on the result of the one before."""
    for number, edit in enumerate(edits, 1):
        if edit.old.replace("\r\n", "\n") == edit.new.replace("\r\n", "\n"):
            cause = "The old and new strings are the same. Give a new string that differs."
            return Refusal(UNCHANGED, _in_step(number, edits, cause))
    if refusal := check_protection(target) or check_exists(target):
        return refusal
    if target.is_notebook:
        advice = "Use NotebookEdit, or write the whole file."
        return Refusal(NOTEBOOK, f"{target.name} is a notebook. {advice}")
    refusal = _check_knowledge(target, UNREAD, "edit") or _check_strings(target, edits)
    return refusal or _check_lines(target, _unread_under(target, edits), UNREAD, "edit")


def check_write(target: Target) -> Refusal | None:
    """The first reason to refuse to create or replace a file."""
    refusal = check_protection(target)
    if refusal or target.kind == "missing":
        return refusal
    refusal = check_exists(target) or _check_knowledge(target, UNREAD_WRITE, "write")
    return refusal or _check_lines(target, target.unread_lines, UNREAD_WRITE, "write")


def check_protection(target: Target) -> Refusal | None:
    if target.protected_by is None:
        return None
    return Refusal(
        PROTECTED,
        f'{target.name} is protected by "{target.protected_by}" in guard.protected. '
        "Leave it as it is, and ask the user if it must change.",
    )


def check_exists(target: Target) -> Refusal | None:
    if target.kind == "missing":
        advice = "Check the path, or write the file to create it."
        return Refusal(MISSING, f"{target.name} does not exist. {advice}")
    if target.kind == "other":
        return Refusal(MISSING, f"{target.name} is not a regular file. Check the path.")
    return None


def inspect(root: str, path: str, protected_by: str | None) -> Target:
    """The facts that need neither the ledger nor the file's content."""
    try:
        # The real path is what gets written, even for "missing/../name".
        kind = "file" if stat.S_ISREG(os.stat(os.path.realpath(path)).st_mode) else "other"
    except OSError:
        kind = "missing"
    return Target(
        path.removeprefix(os.path.join(root, "")) or path,
        kind=kind,
        protected_by=protected_by,
        is_notebook=any(name.lower().endswith(".ipynb") for name in (path, os.path.realpath(path))),
    )


class Verdict:
    """A refusal wins. Without one, any doubt means that the user decides."""

    def __init__(self) -> None:
        self.refusal: Refusal | None = None
        self.doubts: list[str] = []
        self.warnings: list[str] = []


class ToolCheck:
    """Judges a call of Edit, MultiEdit, Write or NotebookEdit, in the user's mode.

    Making one may search the project, so do that before the ledger is locked.
    """

    def __init__(
        self, policy: Policy, tool_name: str, tool_input: Mapping[str, object], path: str
    ) -> None:
        self._policy, self._tool, self._input, self._path = policy, tool_name, tool_input, path
        self._protection = None if policy.mode == "off" else policy.protection(path)
        for warning in self._protection.warnings[:1] if self._protection else ():
            log(f"guard: {warning}")

    def verdict(
        self, knowledge: str, unread_lines: Ranges = (), doubt: str | None = None
    ) -> Verdict:
        return self._judge(knowledge, doubt, unread_lines)

    def verdict_without_ledger(self, cause: str) -> Verdict:
        """Apply the rules that need no ledger, and doubt the call if others apply too."""
        return self._judge("fresh", cause)

    def _judge(self, knowledge: str, why_unknown: str | None, unread_lines: Ranges = ()) -> Verdict:
        verdict = Verdict()
        if self._protection is None:
            return verdict
        verdict.doubts, verdict.warnings = [*self._protection.doubts], self._protection.warnings
        target = inspect(self._policy.root, self._path, self._protection.pattern)
        is_open_file = target.kind == "file" and target.protected_by is None
        if self._policy.mode == "protect" and not (self._tool == "Write" and is_open_file):
            verdict.refusal = check_protection(target)
            return verdict
        if is_open_file:
            target.knowledge, target.unread_lines = knowledge, unread_lines
            if why_unknown:
                verdict.doubts.append(f"whether {target.name} was read is unknown: {why_unknown}")
        verdict.refusal = self._check_all(target)
        return verdict

    def _check_all(self, target: Target) -> Refusal | None:
        if self._tool == "Write":
            return check_write(target)
        if self._tool == "NotebookEdit":
            target.is_notebook = False
            return check_edit(target, [])
        if target.knowledge == "fresh":
            target.text = _searchable_text(self._path)
        return check_edit(target, edits_in(self._input))


def _check_knowledge(target: Target, unread_code: int, verb: str) -> Refusal | None:
    if target.knowledge == "fresh":
        return None
    if target.knowledge == "stale":
        advice = f"Read it again, then {verb} it, keeping those changes."
        return Refusal(STALE, f"{target.name} has changed since it was read. {advice}")
    return Refusal(unread_code, f"{target.name} has not been read. Read it first, then {verb} it.")


def _check_lines(target: Target, unread: Ranges, code: int, verb: str) -> Refusal | None:
    if not unread:
        return None
    cause = f"{target.name} has been read only in part."
    return Refusal(code, f"{cause} Read {in_words(unread)} first, then {verb} it.")


def _unread_under(target: Target, edits: Sequence[Edit]) -> Ranges:
    """The unread lines that the old strings are in. Later steps may match only what others made."""
    if target.text is None or not target.unread_lines:
        return ()
    from bisect import bisect_left

    text, gaps, found = target.text.replace("\r\n", "\n"), target.unread_lines, []
    for old in filter(None, (edit.old.replace("\r\n", "\n") for edit in edits)):
        first = 1
        for before in text.split(old)[:-1]:
            first += before.count("\n")
            last = first + old[:-1].count("\n")
            start = bisect_left(gaps, first, key=lambda gap: gap[1])
            end = bisect_left(gaps, last + 1, key=lambda gap: gap[0])
            found += [(max(first, low), min(last, high)) for low, high in gaps[start:end]]
            first += old.count("\n")
    return merged(found)


def _check_strings(target: Target, edits: Sequence[Edit]) -> Refusal | None:
    if (text := target.text) is None:
        return None
    from cltree.claude.guard.editing import occurrences, replace

    for number, edit in enumerate(edits, 1):
        found = occurrences(text, edit.old)
        if not found:
            fault = f"is not in {target.name}" if edit.old else "is empty"
            cause = f"The old string {fault}. Copy it from the file exactly, with its spaces."
            return Refusal(NO_MATCH, _in_step(number, edits, cause))
        if found > 1 and not edit.replace_all:
            cause = (
                f"The old string is in {target.name} more than once. "
                "Add the lines around it to pick one, or ask to replace all."
            )
            return Refusal(AMBIGUOUS, _in_step(number, edits, cause))
        if number == len(edits) or text.count(edit.old) * len(edit.new) > _STEP_LIMIT_CHARACTERS:
            break
        text = replace(text, edit.old, edit.new)
    return None


def _in_step(number: int, edits: Sequence[Edit], cause: str) -> str:
    if len(edits) == 1:
        return cause
    return f"Edit {number} of {len(edits)} failed, so none was made. {cause}"


def edits_in(tool_input: Mapping[str, object]) -> list[Edit]:
    """The steps of an Edit or a MultiEdit. Malformed ones are Claude Code's to refuse."""
    steps = tool_input.get("edits", [tool_input])
    edits = []
    for step in steps if isinstance(steps, list) else []:
        match step:
            case {"old_string": str(old), "new_string": str(new)}:
                edits.append(Edit(old, new, step.get("replace_all") is True))
            case _:
                return []
    return edits


def _searchable_text(path: str) -> str | None:
    from cltree.claude.guard.editing import read_file
    from cltree.core.text import decode_unicode

    try:
        return decode_unicode(read_file(path, SEARCH_LIMIT_BYTES), "replace")
    except CltreeError as error:
        log(f"guard: the old string was not checked: {error}")
        return None
