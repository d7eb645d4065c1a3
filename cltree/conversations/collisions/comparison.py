"""The collisions between two checkouts. A verdict is kept for as long as its files stay."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial

from cltree.conversations.collisions.history import History
from cltree.conversations.collisions.merging import would_merge
from cltree.conversations.collisions.model import BOTH_CHANGED, READ_CHANGED, Collision
from cltree.conversations.collisions.read_lines import changes_what_was_read
from cltree.conversations.collisions.reliance import Reliance, Write
from cltree.conversations.collisions.sides import Side
from cltree.turns.model import folders_of

_FILES_AT_ONCE = 50
_Judge = Callable[[], list[Collision]]


class Comparison:
    """What it finds has no names yet."""

    def __init__(self, history: History, one: Side, other: Side) -> None:
        self._history, self._sides = history, (one, other)
        self._verdicts: dict[Hashable, list[Collision]] = {}

    def collisions(self, reliance: Reliance) -> Iterator[Collision]:
        one, other = self._sides
        if not (base := self._history.merge_base(one.head, other.head)):
            return
        cases: dict[tuple[str, Hashable], _Judge] = {}
        apart = {side: side.changed_since(base) for side in self._sides}
        own = {
            side: paths if side.is_main else paths & side.changed_since(side.fork)
            for side, paths in apart.items()
        }
        for reader, changer in ((one, other), (other, one)):
            writers = {
                conversation: {path: writes[path] for path in apart[reader].intersection(writes)}
                for conversation, writes in reliance.writes[reader.root].items()
                if not own[changer].isdisjoint(reliance.reads[conversation])
            }
            for conversation, built in self._last_built(base, reader, writers).items():
                known = reliance.reads[conversation]
                for path in sorted(own[changer].intersection(known)):
                    if reads := tuple(read for read in known[path] if read.at < built):
                        judge = partial(
                            changes_what_was_read,
                            *(self._history, reliance, base, path, reader, changer, reads),
                        )
                        cases[path, (reader.root, conversation, reads)] = partial(
                            _read_changed, judge, path, conversation, reader, changer
                        )
        for path in sorted(own[one] & own[other]):
            cases[path, None] = partial(self._both_changed, base, path)
        for side, holder in ((one, other), (other, one)):
            for path, inner in _files_inside(own[side], own[holder]).items():
                case = side.root, *((each, holder.state_of(each)) for each in inner)
                cases[path, case] = partial(_file_or_folder, path, inner, side, holder)
        yield from self._judge(base, cases)

    def _last_built(
        self, base: str, reader: Side, writers: Mapping[str, Mapping[str, Write]]
    ) -> dict[str, int]:
        """By conversation. Old work is left out, though someone has changed its file since."""
        writes = [(name, *each) for name, files in writers.items() for each in files.items()]
        commits = {}
        if reader.is_main and writes:
            since = min(write.began for _, _, write in writes) // 10**9
            commits = self._history.versions(base, frozenset(each[1] for each in writes), since)
        built: dict[str, int] = {}
        for name, path, (began, seen, blob) in writes:
            is_shared = any(at * 10**9 >= began or new == blob for at, new in commits.get(path, ()))
            # An earlier worktree may have had the same folder.
            if seen > reader.created and not is_shared:
                built[name] = max(seen, built.get(name, 0))
        return built

    def _judge(
        self, base: str, cases: Mapping[tuple[str, Hashable], _Judge]
    ) -> Iterator[Collision]:
        history, (one, other) = self._history, self._sides
        keyed = {
            (path, case, one.state_of(path), other.state_of(path)): judge
            for (path, case), judge in cases.items()
        }
        self._verdicts = {key: self._verdicts[key] for key in keyed if key in self._verdicts}
        for verdict in self._verdicts.values():
            yield from verdict
        due = [key for key in keyed if key not in self._verdicts]
        commits = {base, one.head, other.head, one.main_head or base}
        for start in range(0, len(due), _FILES_AT_ONCE):
            batch = due[start : start + _FILES_AT_ONCE]
            history.load((commit, key[0]) for key in batch for commit in commits)
            for key in batch:
                history.seconds_left()
                self._verdicts[key] = keyed[key]()
                yield from self._verdicts[key]
            history.release()

    def _both_changed(self, base: str, path: str) -> list[Collision]:
        is_clean = would_merge(self._history, base, path, *self._sides)
        at_work = [side for side in self._sides if _is_at_work(side, path)]
        # That the main branch has moved on is no news, unless it is in the way.
        if is_clean is None or (is_clean and len(at_work) < 2):
            return []
        return [
            _seen_from(side, other, path, BOTH_CHANGED)._replace(merges_cleanly=is_clean)
            for side, other in (self._sides, self._sides[::-1])
            if side in at_work
        ]


def _files_inside(names: frozenset[str], paths: frozenset[str]) -> dict[str, list[str]]:
    """By each name that is the folder of some paths."""
    found: dict[str, list[str]] = {}
    for path in sorted(paths) if names else ():
        for name in names.intersection(folder[:-1] for folder in folders_of(path)):
            found.setdefault(name, []).append(path)
    return found


def _file_or_folder(path: str, inner: list[str], side: Side, holder: Side) -> list[Collision]:
    """One side has a file where the other has a folder."""
    if side.content(path) is None or all(holder.content(each) is None for each in inner):
        return []
    at_work = {side: _is_at_work(side, path), holder: any(_is_at_work(holder, e) for e in inner)}
    return [
        Collision(path, BOTH_CHANGED, one.root, other.root, "", "", False, not at_work[other])
        for one, other in ((side, holder), (holder, side))
        if at_work[one]
    ]


def _read_changed(
    holds: Callable[[], bool], path: str, conversation: str, reader: Side, changer: Side
) -> list[Collision]:
    if not holds():
        return []
    found = [_seen_from(reader, changer, path, READ_CHANGED)._replace(conversation=conversation)]
    return found + [_seen_from(changer, reader, path, READ_CHANGED)] * _is_at_work(changer, path)


def _is_at_work(side: Side, path: str) -> bool:
    return not side.is_main or path in side.uncommitted


def _seen_from(side: Side, other: Side, path: str, kind: str) -> Collision:
    return Collision(path, kind, side.root, other.root, "", is_landed=not _is_at_work(other, path))
