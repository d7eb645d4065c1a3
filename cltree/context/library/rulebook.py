"""rulebook.md: from what a project holds to the fragments worth suggesting."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cltree.context.library.survey import Survey, survey_of
from cltree.core.errors import CltreeError
from cltree.core.text import decode_unicode

if TYPE_CHECKING:
    from cltree.context.library.catalogue import Library

MAX_RULEBOOK_BYTES = 1024 * 1024

_KEYS = ("trigger", "suggest", "reason")
_TRIGGER_FORMS = "file GLOB, content GLOB TEXT, keys GLOB KEY..., npm PACKAGE or python PACKAGE"
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_FIELD = re.compile(r"(?P<bullet>[-*+]\s+)?\**(?P<key>\w+)\**\s*:(?:\*\*(?=\s))?\s*(?P<value>.*)")
_WORD = re.compile(r"`([^`]+)`|(\S+)")


class Suggestion(NamedTuple):
    id: str
    reason: str


class Trigger(NamedTuple):
    kind: str
    subject: str
    text: str = ""

    def matches(self, survey: Survey) -> bool:
        if self.kind == "file":
            return survey.has_file(self.subject)
        if self.kind == "npm":
            return survey.has_npm_package(self.subject)
        if self.kind == "python":
            return survey.has_python_package(self.subject)
        if self.kind == "keys":
            return survey.has_yaml_keys(self.subject, self.text.split())
        return survey.has_content(self.subject, self.text)


class SuggestionRule(NamedTuple):
    title: str
    triggers: list[Trigger]
    ids: list[str]
    reason: str


class _Field(NamedTuple):
    place: str
    key: str
    value: str


class _Section(NamedTuple):
    place: str
    title: str
    fields: list[_Field]


def suggestions(root: Path, library: Library) -> list[Suggestion]:
    """Each fragment once. A section replaces one with the same title in an earlier rulebook."""
    rules = {
        rule.title.casefold(): rule
        for folder in library.folders
        for rule in load_rulebook(folder / "rulebook.md")
    }
    survey, available = survey_of(root), set(library.ids())
    reasons: dict[str, str] = {}
    for rule in rules.values():
        # A shared rulebook may name a fragment that only some of the team have.
        ids = [name for name in rule.ids if name in available]
        if ids and any(trigger.matches(survey) for trigger in rule.triggers):
            reasons.update(dict.fromkeys(ids, rule.reason))
    return [Suggestion(*pair) for pair in reasons.items()]


def load_rulebook(path: Path) -> list[SuggestionRule]:
    try:
        if not path.is_file():
            return []
        with path.open("rb") as file:
            data = file.read(MAX_RULEBOOK_BYTES + 1)
    except OSError as error:
        raise CltreeError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_RULEBOOK_BYTES:
        raise CltreeError(f"{path}: a rulebook may hold 1 MiB at most")
    return [_rule(section) for section in _sections(path, decode_unicode(data, "replace"))]


def _lines_outside_fences(path: Path, text: str) -> Iterator[tuple[str, str]]:
    fence_opened_at = ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if line.lstrip().startswith("```"):
            fence_opened_at = "" if fence_opened_at else f"{path}:{number}"
        elif not fence_opened_at:
            yield f"{path}:{number}", line.strip()
    if fence_opened_at:
        raise CltreeError(f"{fence_opened_at}: this code fence is never closed")


def _sections(path: Path, text: str) -> list[_Section]:
    sections: list[_Section] = []
    for place, line in _lines_outside_fences(path, text):
        if (heading := _HEADING.fullmatch(line)) and heading[1] == "##":
            sections.append(_Section(place, heading[2], []))
        elif field := _FIELD.fullmatch(line):
            key = field["key"].casefold()
            if key in _KEYS and not sections:
                raise CltreeError(f"{place}: {key} needs a '## Title' line above it")
            if key in _KEYS:
                sections[-1].fields.append(_Field(place, key, field["value"]))
            elif sections and field["bullet"]:
                raise CltreeError(f"{place}: unknown key {key!r}; use trigger, suggest or reason")
    return sections


def _rule(section: _Section) -> SuggestionRule:
    for field in section.fields:
        if not field.value:
            raise CltreeError(f"{field.place}: {field.key} is empty")
    fields = {key: [field for field in section.fields if field.key == key] for key in _KEYS}
    for key in _KEYS:
        if not fields[key]:
            raise CltreeError(f"{section.place}: section {section.title!r} has no {key}")
    reason = " ".join(field.value for field in fields["reason"])
    return SuggestionRule(
        section.title,
        [_trigger(field) for field in fields["trigger"]],
        [name for field in fields["suggest"] for name in _ids(field)],
        # It is printed, and a project's rulebook may come from anyone.
        "".join(letter if letter.isprintable() else " " for letter in reason),
    )


def _ids(field: _Field) -> list[str]:
    words = re.findall(r"[^\s,`\[\]]+", field.value.casefold())
    ids = [word.removeprefix("./").removeprefix("fragments/").removesuffix("/") for word in words]
    if not ids or not all(re.fullmatch(r"[\w-]+", name) for name in ids):
        raise CltreeError(f"{field.place}: {field.value!r} is not a list of fragment ids")
    return ids


def _trigger(field: _Field) -> Trigger:
    kind, *words = (quoted or bare for quoted, bare in _WORD.findall(field.value))
    kind = kind.casefold()
    if kind in ("file", "npm", "python") and len(words) == 1:
        return Trigger(kind, words[0])
    if kind in ("content", "keys") and len(words) > 1:
        return Trigger(kind, words[0], " ".join(words[1:]))
    raise CltreeError(f"{field.place}: {field.value!r} is not a trigger; write {_TRIGGER_FORMS}")
