"""The agentfile: what a project wants installed. The user's comments and order survive edits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator
from ruamel.yaml.comments import CommentedMap

from cltree.context.library.fields import CLAUDE, ById, InnerPath, Name, Text, Tool, Version
from cltree.context.yaml_file import Model, dump_yaml, key_in, parse_yaml, read_typed, validate
from cltree.core.errors import CltreeError
from cltree.core.text import TextFile

FORMAT_VERSION = 1
NAMES = ("agentfile.yaml", "agentfile.yml", "agentfile")
ROOT_SCOPE = "."


def _readable(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(f"{version} needs a newer cltree; this one reads {FORMAT_VERSION}")
    return version


class Wanted(Model):
    id: Name
    version: Version | None = None
    pinned: bool = False
    params: dict[Name, Text] = {}

    @model_validator(mode="after")
    def _pin_needs_version(self) -> Self:
        if self.pinned and not self.version:
            raise ValueError(f"{self.id} is pinned, but has no version")
        return self


def _once_each(wanted: list[Wanted]) -> list[Wanted]:
    ids = [each.id for each in wanted]
    if twice := [name for name in ids if ids.count(name) > 1]:
        raise ValueError(f"{twice[0]} is listed twice")
    return wanted


WantedList = Annotated[list[Annotated[Wanted, ById]], AfterValidator(_once_each)]


class ProjectScope(Model):
    path: InnerPath
    extends: InnerPath | None = None
    fragments: WantedList = []


def _linked(scopes: list[ProjectScope]) -> list[ProjectScope]:
    paths = [scope.path for scope in scopes]
    for scope in scopes:
        if paths.count(scope.path) > 1:
            raise ValueError(f"{scope.path} is listed twice")
        parent = scope.extends
        if parent not in (None, ROOT_SCOPE) and (
            parent not in paths or not scope.path.startswith(f"{parent}/")
        ):
            raise ValueError(f"{scope.path} extends {parent}, which is not a scope around it")
    return scopes


class Project(Model):
    name: Text = ""
    scopes: Annotated[list[ProjectScope], AfterValidator(_linked)] = []


class Declined(Model):
    id: Name
    reason: str = ""


class AgentfileSettings(Model):
    backup_retention: Annotated[int, Field(ge=0)] = 10


class Spec(Model):
    version: Annotated[Version, AfterValidator(_readable)]
    project: Project = Project()
    tools: list[Tool] = [CLAUDE]
    fragments: WantedList = []
    declined: list[Annotated[Declined, ById]] = []
    settings: AgentfileSettings = AgentfileSettings()


class Agentfile:
    def __init__(self, path: Path, text: str, stored: bytes | None) -> None:
        self.path, self._text, self._stored = path, text, stored
        self._data = parse_yaml(text, path)
        if isinstance(self._data, dict):  # First, as a newer format may have unknown keys.
            version = key_in(self._data, "version")
            validate(Spec, _only(self._data, version) or self._data, path)
        self.spec = validate(Spec, self._data, path)
        self._is_edited = False

    def fragment_ids(self) -> list[str]:
        scoped = [each for scope in self.spec.project.scopes for each in scope.fragments]
        return list(dict.fromkeys(each.id for each in self.spec.fragments + scoped))

    def add_fragment(
        self, fragment_id: str, version: int, params: Mapping[str, str] | None = None
    ) -> None:
        if all(each.id != fragment_id for each in self.spec.fragments):
            extra = {"params": dict(params)} if params else {}
            self._list("fragments").append({"id": fragment_id, "version": version, **extra})
            self._note_edit()

    def decline(self, fragment_id: str, reason: str) -> None:
        if all(each.id != fragment_id for each in self.spec.declined):
            self._list("declined").append({"id": fragment_id, "reason": reason})
            self._note_edit()

    def set_tools(self, tools: Sequence[str]) -> None:
        if list(tools) != self.spec.tools:
            self._list("tools")[:] = list(tools)
            self._note_edit()

    def note_versions(self, versions: Mapping[str, int]) -> None:
        for item, wanted in list(self._items()):
            version = versions.get(wanted.id, wanted.version)
            if wanted.version not in (None, version) and not wanted.pinned:
                item[key_in(item, "version")] = version
                self._note_edit()

    def dump(self) -> bytes:
        """Refuses if the file has changed since it was read, as while a question waited."""
        if (self.path.read_bytes() if self.path.exists() else None) != self._stored:
            raise CltreeError(f"{self.path.name} has just changed; run the command again")
        if self._stored is not None and not self._is_edited:
            return self._stored
        text, old = dump_yaml(self._data, like=self._text), TextFile(self._stored or b"")
        return old.encode(text.replace("\n", "\r\n") if "\r\n" in old.text else text)

    def _items(self) -> Iterator[tuple[Any, Wanted]]:
        yield from zip(_get(self._data, "fragments"), self.spec.fragments, strict=True)
        scopes = _get(_get(self._data, "project"), "scopes")
        for table, scope in zip(scopes, self.spec.project.scopes, strict=True):
            yield from zip(_get(table, "fragments"), scope.fragments, strict=True)

    def _list(self, name: str) -> Any:
        key = key_in(self._data, name)
        if self._data.get(key) is None:
            self._data[key] = []
        return self._data[key]

    def _note_edit(self) -> None:
        self._is_edited = True
        self.spec = validate(Spec, self._data, self.path)


def _get(table: Any, name: str) -> Any:
    return (table.get(key_in(table, name)) if table else None) or []


def _only(table: Any, key: str) -> Any:
    part = CommentedMap({key: table[key]} if key in table else {})
    if key in part and table.lc.data and key in table.lc.data:
        part.lc.add_kv_line_col(key, table.lc.data[key])
    return part


def load_agentfile(root: Path) -> Agentfile | None:
    try:
        found = sorted(p for p in root.iterdir() if p.name.lower() in NAMES and not p.is_dir())
        if len(found) > 1:
            raise CltreeError(f"{root} has both {found[0].name} and {found[1].name}; keep one")
        return Agentfile(found[0], read_typed(found[0]), found[0].read_bytes()) if found else None
    except OSError as error:
        raise CltreeError(f"cannot read {error.filename}: {error.strerror}") from None


def new_agentfile(root: Path, tools: Sequence[str]) -> Agentfile:
    name = "".join(filter(str.isprintable, root.name))
    data = {"version": FORMAT_VERSION, "project": {"name": name}, "tools": list(tools)}
    heading = "# What `cltree context update` keeps current. Edit it freely.\n"
    return Agentfile(root / NAMES[0], heading + dump_yaml(data), None)
