"""The record of what cltree wrote, by which it tells its own text from the user's.

Each fragment's records have a file of their own, so branches that add fragments do not collide.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cltree.context.generated import FACTS_SUFFIX
from cltree.context.install.json_entries import parse_json
from cltree.context.meaning import is_same
from cltree.context.paths import (
    AGENT_FOLDERS,
    MANIFEST,
    OVERRIDES,
    RECORDS,
    check_relative,
    list_files,
    read_file,
)
from cltree.context.text import digest, from_utf8
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

VERSION = 2


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["region", "file", "entry"]
    path: str
    id: str = ""
    location: tuple[str, ...] = ()
    capability: str
    fragment_id: str = Field(pattern=r"^[^/]+$")
    fragment_version: int
    template_version: int
    params: dict[str, str]
    base_rendered_hash: str = ""
    """Of the fragment's text, where an override hides it."""
    last_applied_hash: str
    base_text: str = ""
    """What was written. Empty if that is binary, or private."""
    edit_kept: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_lines(cls, data: Any) -> Any:
        lines = data.get("base_text") if isinstance(data, dict) else None
        if not isinstance(lines, list):
            return data
        text = "\n".join(map(str, lines))
        return data | {"base_text": text, "last_applied_hash": digest(text)}

    def stored(self) -> dict[str, Any]:
        """A region may follow the project, so its record is lines, which merge as its text does."""
        data = self.model_dump(exclude_defaults=True)
        is_long_region = self.kind == "region" and self.base_text.count("\n") > 1
        if is_long_region and digest(self.base_text) == self.last_applied_hash:
            data["base_text"] = self.base_text.split("\n")
            del data["last_applied_hash"]
        return data

    @model_validator(mode="after")
    def _entry_has_a_place(self) -> Self:
        if self.kind == "entry" and not (self.location and self.id):
            raise ValueError("an entry needs an id and a location")
        return self

    @property
    def label(self) -> str:
        return self.path if self.kind == "file" else f"{self.path} ({self.kind} {self.id})"

    @property
    def override_path(self) -> str:
        # The suffix keeps agents from loading it as one more AGENTS.md or skill.
        parts = (self.path, *self.location, self.id.rpartition("/")[2], "override")
        return f"{OVERRIDES}/{'.'.join(filter(None, parts))}"

    def wrote(self, text: str) -> bool:
        """Whether the text is still what cltree wrote, in any layout."""
        if digest(text) == self.last_applied_hash:
            return True
        return bool(self.base_text) and self.is_same(text, self.base_text)

    def is_same(self, one: str, other: str) -> bool:
        return one == other if self.kind == "entry" else is_same(self.path, one, other)

    def check_path(self) -> None:
        check_relative(self.path)
        if self.kind != "region" and AGENT_FOLDERS.isdisjoint(self.path.split("/")[:-1]):
            raise CltreeError(f"refusing {printable(self.path)}: it is not an agent's file")


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = VERSION
    records: list[Record] = []

    def dump(self) -> bytes:
        records = [record.stored() for record in self.records]
        text = json.dumps(
            {"version": VERSION} | ({"records": records} if records else {}), indent=2
        )
        # On one line, as formatters would put it: a change of layout could conflict in a merge.
        location = re.compile(r'^( +"location": )(\[$.*?^ +\])', re.MULTILINE | re.DOTALL)
        return (
            location.sub(lambda it: it[1] + json.dumps(json.loads(it[2])), text) + "\n"
        ).encode()

    def files(self) -> dict[str, bytes]:
        by_path: dict[str, list[Record]] = defaultdict(list, {MANIFEST: []})
        for record in sorted(self.records, key=lambda each: (each.path, each.location, each.id)):
            by_path[f"{RECORDS}/{record.fragment_id}.json"].append(record)
        return {path: Manifest(records=records).dump() for path, records in by_path.items()}


def load_manifest(root: Path, path: str = MANIFEST) -> Manifest | None:
    manifest = _load(root, path)
    if manifest and path == MANIFEST and manifest.version == VERSION:
        for part in filter(None, (_load(root, each) for each in record_files(root))):
            manifest.records += part.records
    return manifest


def record_files(root: Path) -> list[str]:
    return list_files(root, RECORDS, "[!.]*.json")


def _load(root: Path, path: str) -> Manifest | None:
    found = read_file(root, path)
    if found is None:
        return None
    data = parse_json(from_utf8(found[0]), path)
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise CltreeError(f"{path} has version {version}, from a newer cltree; upgrade cltree")
    if version not in (1, VERSION):
        raise CltreeError(f"{path}: version should be {VERSION}; restore the file or delete it")
    if version == 1 and isinstance(data.get("records"), list):
        data["records"] = [new for old in data["records"] for new in _from_version_1(old)]
    try:
        manifest = Manifest.model_validate(data)
        for record in manifest.records:
            record.check_path()
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise CltreeError(printable(f"{path}: {where}: {first['msg']}")) from None
    except CltreeError as error:
        raise CltreeError(f"{path}: {error}") from None
    return manifest


def _from_version_1(record: Any) -> list[Any]:
    if not isinstance(record, dict):
        return [record]  # For validation to name.
    if record.get("capability") == "ontology" and str(record.get("path")).endswith(FACTS_SUFFIX):
        return []
    applied = record.get("last_applied_hash")
    record["edit_kept"] = record.pop("current_user_hash", applied) != applied
    return [record]
