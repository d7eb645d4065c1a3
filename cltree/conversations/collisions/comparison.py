"""The collisions between two checkouts. A verdict is kept for as long as its files stay."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial

from cltree.claude.ledger.fingerprints import digest_of
from cltree.conversations.collisions.history import History
from cltree.conversations.collisions.merging import would_merge
from cltree.conversations.collisions.model import BOTH_CHANGED, READ_CHANGED, Collision
from cltree.conversations.collisions.read_lines import changes_what_was_read
from cltree.conversations.collisions.reliance import Reliance
from cltree.conversations.collisions.sides import Side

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
            for conversation, writes in reliance.writes[reader.root].items():
                built = max((at for path, at in writes.items() if path in apart[reader]), default=0)
                known = reliance.reads[conversation]
                for path in sorted(own[changer].intersection(known) if built else ()):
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
        yield from self._judge(base, cases)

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
    version = digest_of(other.content(path) or b"")
    return Collision(path, kind, side.root, other.root, "", version=version)
