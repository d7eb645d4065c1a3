"""What runs in the viewer's process."""

from __future__ import annotations

from functools import cache

from cltree.core.errors import CltreeError
from cltree.review.session import Session

_reader_of = cache(Session)


def answer(root: str, method: str, *arguments: object) -> object:
    reader = _reader_of(root)
    try:
        return getattr(reader, method)(*arguments)
    except CltreeError:
        raise
    except Exception as error:  # A lexer's fault, or no memory, must not end the viewer.
        reader.close()
        raise CltreeError(f"The viewer failed: {error!r}") from None
