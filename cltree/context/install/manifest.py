"""The record of what cltree wrote, by which it tells its own text from the user's."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cltree.context.install.json_entries import parse_json
from cltree.context.paths import AGENT_FOLDERS, MANIFEST, OVERRIDES, check_relative, read_file
from cltree.context.text import from_utf8
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

VERSION = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["region", "file", "entry"]
    path: str
    id: str = ""
    location: tuple[str, ...] = ()
    capability: str
    fragment_id: str
    fragment_version: int
    template_version: int
    params: dict[str, str]
    base_rendered_hash: str
    last_applied_hash: str
    current_user_hash: str
    base_text: str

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

    def check_path(self) -> None:
        check_relative(self.path)
        if self.kind != "region" and AGENT_FOLDERS.isdisjoint(self.path.split("/")[:-1]):
            raise CltreeError(f"refusing {printable(self.path)}: it is not an agent's file")


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = VERSION
    records: list[Record]

    def dump(self) -> bytes:
        return (json.dumps(self.model_dump(), indent=2) + "\n").encode()


def load_manifest(root: Path, path: str = MANIFEST) -> Manifest | None:
    found = read_file(root, path)
    if found is None:
        return None
    data = parse_json(from_utf8(found[0]), path)
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise CltreeError(f"{path} has version {version}, from a newer cltree; upgrade cltree")
    if version != VERSION:
        raise CltreeError(f"{path}: version should be {VERSION}; restore the file or delete it")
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
