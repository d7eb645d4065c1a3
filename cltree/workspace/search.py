"""Fuzzy search over the index."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from frizbee import Haystacks, Matcher, Pattern

from cltree.workspace.index import Index
from cltree.workspace.model import MOST_HITS, Hit, depth_of, is_hidden, split

_CANDIDATES = 2000
_NAME_BONUS = 16
_SURROGATE = re.compile("[\ud800-\udfff]")


class Search:
    """Keeps the paths in frizbee's own memory. Those that are gone drop out of each result."""

    def __init__(self, index: Index, *, show_hidden: bool, depth: int | None) -> None:
        self.scope = show_hidden, depth
        self._index = index
        self._paths: list[str] = []
        self._whole = Haystacks()
        self._names = Haystacks()
        self._seen = 0
        self._load()

    def find(self, query: str) -> list[Hit]:
        """The best matches of every word. Case matters in a word that has a capital."""
        self._catch_up()
        words = [Pattern(word) for word in _searchable(query).split()]
        if not words:
            return []
        gone = self._seen - self._index.size
        matcher = Matcher.from_patterns(words, max_items=_CANDIDATES + gone)
        scores: dict[str, int] = {}
        for haystacks, bonus in ((self._whole, 0), (self._names, _NAME_BONUS)):
            for match in matcher.match_list(haystacks):
                path = self._paths[match.index]
                scores[path] = max(scores.get(path, 0), match.score + bonus)
        hits = []
        for path in sorted(scores, key=lambda path: (-scores[path], len(path), path)):
            kind = self._index.kind_of(path)
            if kind is not None:
                hits.append(Hit(path, kind, self._index.marks.shown(path), _matched(matcher, path)))
                if len(hits) == MOST_HITS:
                    break
        return hits

    def _load(self) -> None:
        self._paths.clear()
        self._whole.clear()
        self._names.clear()
        self._index.arrivals = []
        self._seen = self._index.size
        self._extend(self._index.paths())

    def _catch_up(self) -> None:
        arrivals, self._index.arrivals = self._index.arrivals or [], []
        self._seen += len(arrivals)
        if self._seen - self._index.size > _CANDIDATES:
            self._load()
        else:
            self._extend(arrivals)

    def _extend(self, paths: Iterable[str]) -> None:
        show_hidden, depth = self.scope
        wanted = [
            path
            for path in paths
            if (show_hidden or not is_hidden(path)) and (depth is None or depth_of(path) <= depth)
        ]
        texts = [path if path.isascii() else _searchable(path) for path in wanted]
        self._paths += wanted
        self._whole.extend(texts)
        self._names.extend([text.rpartition("/")[2] for text in texts])


def _searchable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", unicodedata.normalize("NFC", text))


def _matched(matcher: Matcher, path: str) -> tuple[int, ...]:
    whole = _searchable(path)
    for text in (split(whole)[1], whole):
        for match in matcher.match_list_indices([text]):
            # frizbee counts bytes.
            owners = [place for place, letter in enumerate(text) for _ in letter.encode()]
            start = len(whole) - len(text)
            return tuple(sorted({start + owners[offset] for offset in match.indices}))
    return ()
