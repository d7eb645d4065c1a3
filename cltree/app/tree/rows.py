"""How the index's rows and search hits look."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from cltree.turns.model import CLAUDE, GIT, OUTSIDE, UNSURE
from cltree.workspace.tree.model import Hit, Kind, Mark, Status, moment_key, split
from cltree.workspace.tree.outline import Outline, OutlineRow
from cltree_widgets import file_icons

MARKS = {
    Mark.CREATED: ("+", "green", "created"),
    Mark.MODIFIED: ("~", "yellow", "modified"),
    Mark.DELETED: ("-", "bold red", "deleted"),
    Mark.INSIDE: ("•", "yellow", "something inside changed"),
}
STATUSES = {
    Status.MODIFIED: ("M", "yellow", "modified"),
    Status.ADDED: ("A", "green", "added"),
    Status.RENAMED: ("R", "green", "renamed"),
    Status.DELETED: ("D", "red", "deleted"),
    Status.UNTRACKED: ("?", "green", "untracked"),
    Status.CONFLICTED: ("U", "bold red", "in conflict"),
    Status.IGNORED: ("!", "dim", "ignored"),
}
_STALE = ("≠", "bold red", "Claude's copy is out of date")
_OUTSIDE = ("↯", "bold magenta", "changed outside Claude")
_BY_CLAUDE = ("✻", "cyan", "changed by Claude, with any of its tools")
_UNSURE = ("¿", "magenta", "changed by Claude or by someone else")
_AUTHORS = {CLAUDE: _BY_CLAUDE, OUTSIDE: _OUTSIDE, GIT: _OUTSIDE, UNSURE: _UNSURE}
_READ = ("◦", "cyan", "read by Claude")
_HERE = ("◂", "cyan", "the folder that Claude is in")
_MANAGED = ("§", "blue", "has parts that cltree context manages")
LEGEND = {
    "Since the start": (*MARKS.values(), _BY_CLAUDE, _OUTSIDE, _UNSURE, _STALE, _READ, _HERE),
    "Git": STATUSES.values(),
    "Agent context": (_MANAGED,),
}
_BLANK = (" ", "none")
_SELECTED = ("✓", "bold magenta")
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


class ClaudeMarks(NamedTuple):
    """What the hooks have told. The sets hold files, and the folders above them."""

    read: Container[str]
    stale: Container[str]
    author_of: Callable[[str], str]
    folder: str | None


class Looks:
    def __init__(self, has_icons: bool, selection: Container[str], moments: Container[str]) -> None:
        self.claude: ClaudeMarks | None = None
        self.managed: Container[str] = ()
        self._has_icons, self._selection, self._moments = has_icons, selection, moments

    def style(self, entry: OutlineRow | Hit, is_open: bool = False) -> DrawnRow:
        path, kind, mark, status = entry.path, entry.kind, entry.mark, entry.status
        name = split(path)[1]
        style = _MARKED_NAMES.get(mark, _NAMES[kind])
        if status == Status.IGNORED:
            style = "dim"
        # Git's mark is always last, so that each kind has a column.
        marks = [each[:2] for each in (self._who(path, kind, mark), MARKS.get(mark)) if each]
        if marks or status:
            marks.append(STATUSES[status][:2] if status else _BLANK)
        folder = self.claude.folder if self.claude else None
        if folder and (folder == path or (not is_open and folder.startswith(f"{path}/"))):
            marks.insert(0, _HERE[:2])
        if path in self.managed:
            marks.insert(0, _MANAGED[:2])
        if path in self._selection:
            marks.insert(0, _SELECTED)
            style += " underline"
        return DrawnRow(path, self._icon(name, kind, is_open), name, style.strip(), marks)

    def _who(self, path: str, kind: Kind, mark: Mark) -> tuple[str, str, str] | None:
        if not (claude := self.claude):
            return None
        if path in claude.stale:
            return _STALE
        if mark and moment_key(path, kind) in self._moments:
            return _AUTHORS.get(claude.author_of(moment_key(path, kind)))
        return _READ if not mark and path in claude.read else None

    def _icon(self, name: str, kind: Kind, is_open: bool) -> str:
        if not self._has_icons:
            return {Kind.FOLDER: "▾" if is_open else "▸", Kind.FILE: " ", Kind.LINK: "→"}[kind]
        if kind == Kind.FOLDER:
            return file_icons.OPEN_FOLDER if is_open else file_icons.FOLDER
        return file_icons.LINK if kind == Kind.LINK else file_icons.file_icon(name)


class DrawnRows:
    """Only those on screen are styled, so there may be any number."""

    def __init__(self, entries: Outline | Sequence[Hit], looks: Looks) -> None:
        self._entries, self._looks = entries, looks

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, place: int) -> DrawnRow:
        entry = self._entries[place]
        if isinstance(entry, Hit):
            return self._looks.style(entry)._replace(label=entry.path, matched=entry.matched)
        # The root has no row, so its own entries hang from no line.
        return self._looks.style(entry, entry.is_open)._replace(branches=entry.branches[1:])
