"""One way to read, write and remove a managed region, file or JSON entry."""

from __future__ import annotations

from collections.abc import Collection

from cltree.context.install.draft import Draft
from cltree.context.install.json_entries import JsonList, as_text, parse_json
from cltree.context.install.manifest import Record
from cltree.context.regions import as_body, region_text, remove_region, set_region
from cltree.context.render.outputs import File, JsonEntry, Output, Region
from cltree.context.text import digest, from_utf8, plain, with_line_ends_of


def rendered_text(output: Output) -> str:
    if isinstance(output, Region):
        return as_body(output.text)
    return from_utf8(output.data) if isinstance(output, File) else as_text(output.value)


def record_of(output: Output) -> Record:
    text, origin = rendered_text(output), output.origin
    record = Record(
        kind="file",
        path=output.path,
        capability=origin.capability,
        fragment_id=origin.fragment_id,
        fragment_version=origin.fragment_version,
        template_version=origin.template_version,
        params=origin.params,
        last_applied_hash=digest(text),
    )
    if isinstance(output, Region):
        return record.model_copy(update={"kind": "region", "id": output.id})
    if isinstance(output, JsonEntry):
        place = {"kind": "entry", "id": output.key, "location": output.location}
        return record.model_copy(update=place)
    return record


class Slot:
    def __init__(self, draft: Draft, record: Record, known_hashes: Collection[str]) -> None:
        self._draft, self._record, self._known = draft, record, known_hashes
        self._path = record.path

    def read(self) -> str | None:
        text = self._draft.read(self._path)
        if text is None or self._record.kind == "file":
            return text
        if self._record.kind == "region":
            return region_text(text, self._path, self._record.id)
        items, index = self._entry()
        return None if index is None else items.text_at(index)

    def read_override(self) -> str | None:
        path = self._record.override_path
        text = self._draft.read(path)
        if text is None:
            return None
        if self._record.kind == "entry":
            return as_text(parse_json(text, path))
        return as_body(text) if self._record.kind == "region" else plain(text)

    def needs_write(self, output: Output, text: str) -> bool:
        current = self.read()
        if current is None or not self._record.is_same(current, text):
            return True
        mode = self._draft.file(self._path).mode or 0
        return isinstance(output, File) and bool(output.mode & ~mode & 0o100)

    def write(self, output: Output, text: str) -> None:
        old = self._draft.read(self._path) or ""
        if isinstance(output, Region):
            fragment = f"{output.origin.fragment_id}@{output.origin.fragment_version}"
            if not self.needs_write(output, text):
                text = self.read() or ""  # In its own layout. Only the marker may be out of date.
            self._draft.write(self._path, set_region(old, self._path, output.id, fragment, text))
        elif not self.needs_write(output, text):
            return
        elif isinstance(output, JsonEntry):
            items, index = self._entry(output)
            value = output.value if text == as_text(output.value) else parse_json(text, self._path)
            self._draft.write(self._path, items.with_item(index, value))
        elif output.mode & 0o100:
            self._draft.write(self._path, text)  # A script does not run with CRLF.
            self._draft.file(self._path).mode = output.mode & 0o777
        else:
            self._draft.write(self._path, with_line_ends_of(old, text))

    def remove(self) -> None:
        if self._record.kind == "file":
            self._draft.remove(self._path)
            return
        if self._record.kind == "region":
            rest = remove_region(self._draft.read(self._path) or "", self._path, self._record.id)
        else:
            items, index = self._entry()
            assert index is not None
            rest = items.without_item(index)
        self._draft.write(self._path, rest)
        if plain(rest).strip() == ("" if self._record.kind == "region" else "{}"):
            self._draft.remove(self._path)

    def _entry(self, output: JsonEntry | None = None) -> tuple[JsonList, int | None]:
        text = self._draft.read(self._path) or ""
        items = JsonList(text, self._path, self._record.location, output.skeleton if output else {})
        return items, items.find(self._record.id, self._known)
