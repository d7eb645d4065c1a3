"""Fuzzy search over the index."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import islice

from cltree.core.places import parse_place
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.model import MOST_HITS, Hit
from cltree.workspace.tree.ranking import Ranker, matched_positions

_CANDIDATES = 600
_MOST_GONE = 1000


class Search:
    """Paths are only ever added to the ranker. Those that are gone drop out of each result."""

    def __init__(self, index: Index, *, show_hidden: bool, depth: int | None) -> None:
        self.scope = show_hidden, depth
        self._index = index
        self._load()

    def find(self, query: str) -> list[Hit]:
        """The best matches of every word. Case matters in a word that has a capital."""
        self.catch_up()
        index = self._index
        if self._seen - index.size > _MOST_GONE:
            self._load()
        query = self._path_in(query)
        ranked = self._ranker.rank(query, _CANDIDATES + self._seen - index.size)
        if not self.scope[0]:
            ranked.sort(key=lambda path: _is_hidden(path) and not _is_named(path, query))
        if "/" in query and query in ranked:
            ranked.insert(0, query)
        present = ((path, kind) for path in ranked if (kind := index.kind_of(path)) is not None)
        kinds = dict(islice(present, MOST_HITS))
        return [
            Hit(path, kinds[path], index.marks.shown(path), matched)
            for path, matched in zip(kinds, matched_positions(query, kinds), strict=True)
        ]

    def catch_up(self) -> None:
        """Take in the paths that the index has gained. Done early, it spares the next key."""
        arrivals, self._index.arrivals = self._index.arrivals or [], []
        self._seen += len(arrivals)
        if self._seen > 2 * self._index.size + _MOST_GONE:  # Churn must not grow it for ever.
            self._load()
        elif arrivals:
            self._ranker.extend(self._in_scope(arrivals))

    def _path_in(self, query: str) -> str:
        """Without a line number, and from the root. A name may itself look like a place."""
        if self._index.kind_of(query) is not None:
            return query
        path = parse_place(query)[0]
        if os.path.isabs(whole := os.path.expanduser(path)):
            folder, name = os.path.split(whole)
            whole = os.path.join(os.path.realpath(folder), name)
            inside = whole.removeprefix(os.path.join(self._index.root, ""))
            if inside != whole:
                return inside
        return path.removeprefix("./") or query

    def _load(self) -> None:
        self._index.arrivals = []
        self._seen: int = self._index.size
        self._ranker = Ranker()  # Frees the old one first.
        self._ranker.extend(self._in_scope(self._index.paths()))

    def _in_scope(self, paths: Iterable[str]) -> Iterable[str]:
        depth = self.scope[1]
        if depth is not None:
            paths = (path for path in paths if path.count("/") < depth)
        return paths


def _is_hidden(path: str) -> bool:
    return path[0] == "." or "/." in path


def _is_named(path: str, query: str) -> bool:
    """Then a hidden file keeps its rank. Otherwise it follows those that the tree shows."""
    return query.startswith(".") or (path.endswith(f"/{query}") and "." in query)
