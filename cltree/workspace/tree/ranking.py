"""Which paths match a query, and in what order."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Iterable
from itertools import accumulate, islice

from frizbee import Haystacks, Matcher, Pattern, Scoring

_BATCH = 4096
_THREADS = 2
_NAME_BONUS = 16
_STEM_BONUS = 12
# Without the case bonus, "readme" likes README.md as much as a name in lower case.
_SCORING = Scoring(matching_case_bonus=0)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Ranker:
    """Keeps the paths in frizbee's own memory, and packed here: a string each would double that."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._whole = Haystacks()
        self._names = Haystacks()
        self._packed = bytearray()
        self._offsets = array("Q", [0])
        self.extend(paths)

    def extend(self, paths: Iterable[str]) -> None:
        remaining = iter(paths)
        while batch := list(islice(remaining, _BATCH)):
            joined = "".join(batch)
            is_plain = joined.isascii()
            sizes = map(len, batch) if is_plain else (len(_encode(path)) for path in batch)
            self._offsets.extend(accumulate(sizes, initial=self._offsets.pop()))
            self._packed += _encode(joined)
            texts = batch if is_plain else list(map(_searchable, batch))
            self._whole.extend(texts)
            self._names.extend([text.rpartition("/")[2] for text in texts])

    def rank(self, query: str, candidates: int | None = None) -> list[str]:
        """The paths that match every word, best first. Case matters in a word with a capital.

        ``candidates`` bounds the work: only so many of the best names, and of the best whole paths,
        are weighed. Among equals, those added first are taken.
        """
        words = _searchable(query).split()
        if not words:
            return []
        matcher = _matcher(words, candidates)
        matches = matcher.match_list_parallel(self._names, _THREADS)
        if len(matches) != candidates or not _is_unbeatable(words, matches[-1].score):
            matches += matcher.match_list_parallel(self._whole, _THREADS)
        places = {match.index for match in matches}
        packed, offsets = self._packed, self._offsets
        paths = list(
            {packed[offsets[at] : offsets[at + 1]].decode(errors="surrogatepass") for at in places}
        )
        penalties = [-score for score in _scores(words, paths)]
        return [each[2] for each in sorted(zip(penalties, map(len, paths), paths, strict=True))]


def matched_positions(query: str, paths: Iterable[str]) -> list[tuple[int, ...]]:
    """For each path, where the query's letters are in its NFC form."""
    texts = list(map(_searchable, paths))
    names = [text.rpartition("/")[2] for text in texts]
    positions: list[set[int]] = [set() for _ in texts]
    for word in _searchable(query).split():
        matcher = _matcher([word])
        best = {
            match.index: (match.score, texts[match.index], match)
            for match in matcher.match_list_indices(texts)
        }
        for match in matcher.match_list_indices(names):
            if match.index not in best or match.score + _NAME_BONUS >= best[match.index][0]:
                best[match.index] = match.score, names[match.index], match
        for at, (_, text, match) in best.items():
            offsets = match.indices
            if not text.isascii():  # frizbee counts bytes.
                owners = [place for place, letter in enumerate(text) for _ in letter.encode()]
                offsets = [owners[offset] for offset in offsets]
            positions[at].update(map((len(texts[at]) - len(text)).__add__, offsets))
    return [tuple(sorted(each)) for each in positions]


def _scores(words: list[str], paths: list[str]) -> list[int]:
    """Each word counts where it does best: in the name, which earns more, or in the whole path."""
    texts = list(map(_searchable, paths))
    names = [text.rpartition("/")[2] for text in texts]
    totals = [0] * len(paths)
    for word in words:
        matcher, stem = _matcher([word]), word.lower() + "."
        scores = [0] * len(paths)
        for match in matcher.match_list(texts):
            scores[match.index] = match.score
        for match in matcher.match_list(names):
            at = match.index
            is_stem = (names[at].lower() + ".").startswith(stem)
            scores[at] = max(scores[at], match.score + _NAME_BONUS + is_stem * _STEM_BONUS)
        totals = [total + score for total, score in zip(totals, scores, strict=True)]
    return totals


def _is_unbeatable(words: list[str], name_score: int) -> bool:
    """Whether a name is as good as a whole path that starts with the word. A short word matches
    nearly every path, so that scan is the slowest, and it has the least to add."""
    if len(words) > 1:
        return False
    [perfect] = _matcher(words).match_list([words[0] + "/"])
    return name_score + _NAME_BONUS >= perfect.score


def _matcher(words: list[str], most: int | None = None) -> Matcher:
    return Matcher.from_patterns(list(map(Pattern, words)), max_items=most, scoring=_SCORING)


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _searchable(text: str) -> str:
    if text.isascii():
        return text
    return _SURROGATE.sub("\ufffd", unicodedata.normalize("NFC", text))
