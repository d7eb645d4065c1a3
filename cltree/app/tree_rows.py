"""How the workspace's rows and search hits look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cltree.workspace.model import Hit, Kind, Mark, split
from cltree.workspace.outline import Outline
from cltree_widgets import file_icons

MARKS = {
    Mark.CREATED: ("+", "bold green", "created"),
    Mark.MODIFIED: ("~", "bold yellow", "modified"),
    Mark.DELETED: ("-", "bold red", "deleted"),
    Mark.INSIDE: ("•", "yellow", "something inside changed"),
}
_MARKED_NAMES = {Mark.CREATED: "green", Mark.MODIFIED: "yellow", Mark.DELETED: "red strike"}
_NAMES = {Kind.FOLDER: "bold blue", Kind.FILE: "", Kind.LINK: "cyan"}


class DrawnRow(NamedTuple):
    key: str
    icon: str
    label: str
    style: str
    marks: Sequence[tuple[str, str]]
    branches: Sequence[bool] = ()
    matched: Sequence[int] = ()


class OutlineRows:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def __len__(self) -> int:
        return len(self._outline)

    def __getitem__(self, index: int) -> DrawnRow:
        row = self._outline[index]
        # The root has no row, so its own entries hang from no line.
        return _dress(row.path, row.kind, row.mark, row.is_open)._replace(branches=row.branches[1:])


class HitRows:
    def __init__(self, hits: Sequence[Hit]) -> None:
        self._hits = hits

    def __len__(self) -> int:
        return len(self._hits)

    def __getitem__(self, index: int) -> DrawnRow:
        hit = self._hits[index]
        return _dress(hit.path, hit.kind, hit.mark)._replace(label=hit.path, matched=hit.matched)


def _dress(path: str, kind: Kind, mark: Mark, is_open: bool = False) -> DrawnRow:
    name = split(path)[1]
    if kind == Kind.FOLDER:
        icon = file_icons.OPEN_FOLDER if is_open else file_icons.FOLDER
    else:
        icon = file_icons.LINK if kind == Kind.LINK else file_icons.file_icon(name)
    style = f"{_NAMES[kind]} {_MARKED_NAMES.get(mark, '')}".strip()
    return DrawnRow(path, icon, name, style, [MARKS[mark][:2]] if mark else [])
