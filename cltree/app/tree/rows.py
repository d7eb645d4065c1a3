"""How the index's rows and search hits look."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from cltree.turns.model import CLAUDE, GIT, OUTSIDE, UNSURE
from cltree.workspace.tree.model import Hit, Kind, Mark, Status, moment_key, split
from cltree.workspace.tree.outline import Outline, OutlineRow
from cltree_widgets import file_icons

Sign = tuple[str, str, str]
"""A symbol, its style, and what it means."""
EVENTS: dict[str, Sign] = {
    "created": ("+", "green", "created"),
    "modified": ("~", "yellow", "modified"),
    "deleted": ("-", "magenta", "deleted"),
    "renamed": ("→", "green", "renamed"),
}
_INSIDE = ("•", "yellow", "has changes inside")
_CONFLICT = ("U", "bold red", "in conflict")
_MARKS = {
    Mark.CREATED: EVENTS["created"],
    Mark.MODIFIED: EVENTS["modified"],
    Mark.DELETED: EVENTS["deleted"],
    Mark.INSIDE: _INSIDE,
}
_STATUSES = {
    **dict.fromkeys((Status.UNTRACKED, Status.ADDED), EVENTS["created"]),
    Status.MODIFIED: EVENTS["modified"],
    Status.RENAMED: EVENTS["renamed"],
    Status.DELETED: EVENTS["deleted"],
}
_OUTSIDE = ("↯", "magenta", "not by Claude")
AUTHORS: dict[str, Sign] = {
    CLAUDE: ("✻", "cyan", "by Claude"),
    OUTSIDE: _OUTSIDE,
    GIT: _OUTSIDE,
    UNSURE: ("¿", "magenta", "maybe by Claude"),
}
_STALE = ("≠", "magenta", "Claude's copy is out of date")
_READ = ("◦", "cyan", "read by Claude")
_HERE = ("◂", "cyan", "Claude is here")
_MANAGED = ("§", "blue", "cltree context manages part of it")
COLLIDES = ("‼", "red", "collides with another checkout")
WAITING, FLAGGED, ACCEPTED = (
    ("●", "cyan", "to review"),
    ("⚑", "red", "flagged"),
    ("✓", "green", "accepted"),
)
LEGEND = {
    "What happened; dim if before the start": (*EVENTS.values(), _INSIDE, _CONFLICT),
    "Other checkouts": (COLLIDES,),
    "Claude's part": (*dict.fromkeys(AUTHORS.values()), _STALE, _READ, _HERE),
    "Review": (WAITING, FLAGGED, ACCEPTED),
    "Agent context": (_MANAGED,),
}
BLANK = (" ", "none", "")
_SELECTED = ("✓", "bold magenta", "selected")
_MARKED_NAMES = {Mark.CREATED: "green", Mark.MODIFIED: "yellow", Mark.DELETED: "strike"}
_NAMES = {Kind.FOLDER: "bold blue", Kind.FILE: "", Kind.LINK: "cyan"}


class DrawnRow(NamedTuple):
    key: str
    icon: str
    label: str
    style: str
    marks: Sequence[tuple[str, str]]
    branches: Sequence[bool] = ()
    matched: Sequence[int] = ()
    is_text: bool = False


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
        self.collisions: Mapping[str, str] = {}
        """In words, for files and the folders above them."""
        self._has_icons, self._selection, self._moments = has_icons, selection, moments

    def style(self, entry: OutlineRow | Hit, is_open: bool = False) -> DrawnRow:
        path, kind, mark, status = entry.path, entry.kind, entry.mark, entry.status
        name = split(path)[1]
        style = _MARKED_NAMES.get(mark, _NAMES[kind])
        if status == Status.IGNORED:
            style = "dim"
        style += " underline" * (path in self._selection)
        marks = [sign[:2] for sign in self.signs(entry, is_open)]
        return DrawnRow(path, self._icon(name, kind, is_open), name, style.strip(), marks)

    def signs(self, entry: OutlineRow | Hit, is_open: bool = False) -> list[Sign]:
        """What happened is always last, so that it has a column."""
        path, folder = entry.path, self.claude.folder if self.claude else None
        is_here = folder and (folder == path or (not is_open and folder.startswith(f"{path}/")))
        signs = [_SELECTED] * (path in self._selection) + [_MANAGED] * (path in self.managed)
        signs += [_HERE] * bool(is_here) + self.collision(path)
        who, event = self._who(path, entry.kind, entry.mark), _event(entry)
        return signs + ([who, event or BLANK] if who else [event] if event else [])

    def collision(self, path: str) -> list[Sign]:
        return [(*COLLIDES[:2], self.collisions[path])] if path in self.collisions else []

    def _who(self, path: str, kind: Kind, mark: Mark) -> Sign | None:
        if not (claude := self.claude):
            return None
        if path in claude.stale:
            return _STALE
        if mark and moment_key(path, kind) in self._moments:
            return AUTHORS.get(claude.author_of(moment_key(path, kind)))
        return _READ if not mark and path in claude.read else None

    def _icon(self, name: str, kind: Kind, is_open: bool) -> str:
        if not self._has_icons:
            return {Kind.FOLDER: "▾" if is_open else "▸", Kind.FILE: " ", Kind.LINK: "→"}[kind]
        if kind == Kind.FOLDER:
            return file_icons.OPEN_FOLDER if is_open else file_icons.FOLDER
        return file_icons.LINK if kind == Kind.LINK else file_icons.file_icon(name)


def _event(entry: OutlineRow | Hit) -> Sign | None:
    if entry.status == Status.CONFLICTED:
        return _CONFLICT
    if entry.mark:
        return _MARKS[entry.mark]
    if not (sign := _STATUSES.get(entry.status)):
        return None
    is_inside = entry.kind == Kind.FOLDER and entry.status != Status.UNTRACKED
    symbol, _, words = _INSIDE if is_inside else sign
    return symbol, "dim", f"{words}, not committed"


def in_words(signs: Sequence[Sign]) -> str:
    return ", ".join(words for _, _, words in reversed(signs) if words)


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
