"""Whether a file is protected under any of its names."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from cltree.claude.guard.links import LinkSearch, below, spellings
from cltree.core.file_names import fold_case, is_case_blind
from cltree.core.globs import Glob, deciding_glob


def protecting_pattern(
    root: str,
    pattern_lists: Sequence[Sequence[str]],
    path: str,
    *,
    until: float = float("inf"),
    known_names: Sequence[str] = (),
    searches_all: bool = True,
) -> str | None:
    """The pattern that protects an absolute path, if any. Each list is judged on its own.

    Raises SearchTimeoutError if the search for links is not over by the monotonic time `until`.
    """
    root = os.path.realpath(root)
    fold = fold_case if is_case_blind(root) else str
    lists = _compiled(pattern_lists, fold)
    starts = [glob.fixed_start() for globs in lists for glob in globs if not glob.is_exception]
    # Some programs drop "name/.." before the system follows any link, and some do not.
    routes = [list(spellings(each)) for each in dict.fromkeys([path, os.path.normpath(path)])]

    def links() -> Iterator[str]:
        """Look where the patterns point, and at the whole project if one matches anywhere."""
        places = [os.path.join(root, *start) for start in starts if start]
        places += [root] if searches_all and not all(starts) else []
        for end in {each[-1] for each in routes}:
            yield from LinkSearch(end, fold, until).names(list(dict.fromkeys(places)))

    return next(
        filter(
            None,
            (
                _pattern_for(root, lists, fold, name)
                for name in chain(*routes, known_names, links())
            ),
        ),
        None,
    )


def protected_among(
    root: str, pattern_lists: Sequence[Sequence[str]], paths: Iterable[str]
) -> Iterator[str]:
    """By these names alone, which is quick."""
    fold = fold_case if is_case_blind(root) else str
    lists = _compiled(pattern_lists, fold)
    return (path for path in paths if _pattern_for(root, lists, fold, path))


def _compiled(
    pattern_lists: Sequence[Sequence[str]], fold: Callable[[str], str]
) -> list[dict[Glob, str]]:
    # Settings are Unicode, but in another locale Python spells file names differently.
    return [
        {Glob(fold(os.fsdecode(line.encode()))): line for line in lines} for lines in pattern_lists
    ]


def _pattern_for(
    root: str, lists: list[dict[Glob, str]], fold: Callable[[str], str], name: str
) -> str | None:
    if relative := below(fold(root), fold(name)):
        for globs in lists:
            if glob := deciding_glob(list(globs), relative[1:].split("/")):
                return globs[glob]
    return None
