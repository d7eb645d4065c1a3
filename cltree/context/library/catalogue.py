"""Fragments, and the three libraries that they come from."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, PrivateAttr, model_validator

from cltree.context.library.fields import TOOLS, ById, InnerPath, Name, Text, Tool, Version, lowered
from cltree.context.yaml_file import Model, load_yaml, validate
from cltree.core.errors import CltreeError
from cltree.settings.file import broken, settings_path, unknown

BASE = "base"
FILE_NAME = "fragment.yaml"
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
CapabilityType = Literal[
    "project_memory",
    "ontology",
    "executable_hook",
    "skill",
    "slash_command",
    "scoped_rule",
    "task_harness",
]


def _event(text: str) -> str:
    name, colon, matcher = text.partition(":")
    for event in EVENTS:
        if event.lower() == name.strip().lower():
            return event + colon + matcher.strip()
    raise unknown("event", name, EVENTS)


class Capability(Model):
    type: Annotated[CapabilityType, BeforeValidator(lowered)]
    source: InnerPath
    name: Name | None = None
    region: Name | None = None
    event: Annotated[str, AfterValidator(_event)] | None = None
    adapters_supported: list[Tool] = list(TOOLS)
    verbatim: bool = False
    lifecycle: Annotated[Literal["current", "reusable"], BeforeValidator(lowered)] | None = None

    @model_validator(mode="after")
    def _needs_event(self) -> Self:
        if self.type == "executable_hook" and not self.event:
            raise ValueError("a hook needs an event")
        return self


class Requirement(Model):
    id: Name
    min_version: Version = 1


class Param(Model):
    default: Text | None = None
    description: str = ""


ByDefault = BeforeValidator(lambda value: value if isinstance(value, dict) else {"default": value})


def _owned(value: object) -> object:
    """{file: PATH} stands for the path, and {file: PATH, region: ID} for that part of it."""
    if not isinstance(value, dict):
        return value
    if "file" not in value or value.keys() - {"file", "region"}:
        raise ValueError("write a path, {file: PATH} or {file: PATH, region: ID}")
    return f"{value['file']}#{value['region']}" if "region" in value else value["file"]


class Fragment(Model):
    id: Name
    version: Version
    description: str = ""
    requires: list[Annotated[Requirement, ById]] = []
    conflicts: list[Name] = []
    capabilities: list[Capability] = []
    owns: list[Annotated[str, BeforeValidator(_owned)]] = []
    params: dict[Name, Annotated[Param, ByDefault]] = {}
    template_version: Version = 1
    _folder: Path = PrivateAttr()

    @property
    def folder(self) -> Path:
        return self._folder


def load_fragment(folder: Path) -> Fragment:
    path = folder / FILE_NAME
    fragment = validate(Fragment, load_yaml(path), path)
    if fragment.id != folder.name.lower():
        raise broken(str(path), f"its id is {fragment.id}, but its folder is {folder.name}")
    fragment._folder = folder
    return fragment


def user_library() -> Path:
    return Path(settings_path()).parent / "library"


class Library:
    """A fragment in a later folder takes the place of one with its id in an earlier."""

    def __init__(self, root: Path) -> None:
        self.folders = [Path(__file__).parent, user_library(), root / ".cltree/library"]
        self._places: dict[str, list[Path]] = {}
        for folder in self.folders:
            for path in sorted(folder.glob(f"fragments/*/{FILE_NAME}")):
                self._places.setdefault(path.parent.name.lower(), []).append(path.parent)
        self._loaded: dict[Path, Fragment] = {}

    def ids(self) -> list[str]:
        return sorted(self._places)

    def latest(self, fragment_id: str) -> Fragment:
        if fragment_id not in self._places:
            raise CltreeError(str(unknown("fragment", fragment_id, self.ids())))
        return self._load(self._places[fragment_id][-1])

    def at_version(self, fragment_id: str, version: int) -> Fragment | None:
        copies = map(self._load, reversed(self._places.get(fragment_id, [])))
        return next((fragment for fragment in copies if fragment.version == version), None)

    def _load(self, folder: Path) -> Fragment:
        if folder not in self._loaded:
            self._loaded[folder] = load_fragment(folder)
        return self._loaded[folder]
