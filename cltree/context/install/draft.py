"""The project's files as a plan would leave them, held in memory."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cltree.context.paths import check_relative, read_file, real_name, real_path
from cltree.context.text import from_utf8, to_utf8
from cltree.core.errors import CltreeError
from cltree.core.wording import printable


@dataclass
class FileChange:
    path: str
    """With links followed. None below means that there is no file."""
    before: bytes | None
    after: bytes | None
    mode_before: int | None
    mode: int | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"


class Draft:
    def __init__(self, root: Path, renames: Mapping[str, str]) -> None:
        self.root = root
        self.renames = {real_name(root, old): real_name(root, new) for old, new in renames.items()}
        self._named_renames = renames
        self._files: dict[str, FileChange] = {}
        for new in self.renames.values():
            if os.path.lexists(root / new):
                raise CltreeError(f"cannot move anything to {printable(new)}: it exists")

    def real(self, path: str) -> str:
        check_relative(path)
        for old in self._named_renames:
            if Path(path).is_relative_to(old):  # Links in there move away with it.
                return real_name(self.root, old) + path.removeprefix(old)
        return real_path(self.root, path)

    def file(self, path: str) -> FileChange:
        real = self.real(path)
        if real not in self._files:
            data, mode = self._read_after_renames(real) or (None, None)
            self._files[real] = FileChange(real, data, data, mode, mode)
        return self._files[real]

    def read(self, path: str) -> str | None:
        data = self.file(path).after
        return None if data is None else from_utf8(data)

    def write(self, path: str, text: str) -> None:
        self.file(path).after = to_utf8(text)

    def remove(self, path: str) -> None:
        if not os.path.islink(self.root / path):  # The link and its target are the user's.
            self.file(path).after = None

    def changes(self) -> list[FileChange]:
        return [c for c in self._files.values() if (c.before, c.mode_before) != (c.after, c.mode)]

    def folders(self) -> set[str]:
        """Those of every file looked at so far."""
        return set(map(os.path.dirname, self._files))

    def _read_after_renames(self, real: str) -> tuple[bytes, int] | None:
        for old, new in self.renames.items():
            if Path(real).is_relative_to(old):
                return None
            if Path(real).is_relative_to(new):
                return read_file(self.root, old + real.removeprefix(new))
        return read_file(self.root, real)
