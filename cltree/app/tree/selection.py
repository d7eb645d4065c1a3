"""The files chosen with Space, and what the user should know before they go to Claude."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from cltree.app.status_line import StatusLine
from cltree.claude.attachments import why_not_attached
from cltree.core.errors import CltreeError
from cltree.core.secrets import looks_secret
from cltree.core.wording import format_size
from cltree.workspace.checkout import Checkout

_SECRET = "looks like a secret"


def warning_about(path: Path, *, has_range: bool = False) -> str:
    """The reason comes first, as the status line may cut the name short."""
    if looks_secret(str(path)) or looks_secret(os.path.realpath(path)):
        return f"{_SECRET}: {path.name}"
    if reason := why_not_attached(str(path), has_range=has_range):
        return f"{reason}, will not attach: {path.name}"
    return ""


def gravest(warnings: Iterable[str]) -> str:
    ranked = sorted(filter(None, warnings), key=lambda text: not text.startswith(_SECRET))
    return f"{ranked[0]} (+{len(ranked) - 1})" if len(ranked) > 1 else "".join(ranked)


class Selection:
    def __init__(self, checkout: Checkout, status: StatusLine) -> None:
        self._root, self._status = checkout.path, status
        self._sizes: dict[str, int] = {}
        self._warnings: dict[str, str] = {}

    def __contains__(self, path: object) -> bool:
        return path in self._sizes

    def toggle(self, path: str) -> None:
        if path in self._sizes:
            del self._sizes[path], self._warnings[path]
        else:
            try:
                self._sizes[path] = (self._root / path).stat().st_size
            except OSError as error:
                raise CltreeError(f"Cannot select that: {error.strerror}") from None
            self._warnings[path] = warning_about(self._root / path)
        self.report()

    def take(self) -> list[Path]:
        paths = [self._root / path for path in self._sizes]
        self._sizes, self._warnings = {}, {}
        self.report()
        return paths

    def report(self) -> None:
        summary = f"{len(self._sizes):,} selected, {format_size(sum(self._sizes.values()))}"
        self._status.show("selection", summary if self._sizes else "")
        self._status.show("doubt", gravest(self._warnings.values()), warning=True)
