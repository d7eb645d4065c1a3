"""What a diff is taken against, and the choice among those."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.wording import format_size
from cltree.turns.model import Version
from cltree.viewer.frame import LARGEST_DIFF_BYTES
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import committed_content, committed_mode


class Baseline(NamedTuple):
    name: str
    content: Callable[[str], bytes | None]
    """By relative path; None if there was no such file. It blocks, and may raise CltreeError."""
    mode: Callable[[str], int] = lambda _: 0
    is_committed: bool = False
    """Then git's settings for line ends apply, and only the executable bit is known."""


def head_baseline(root: Path) -> Baseline:
    return Baseline("HEAD", partial(committed_content, root), partial(committed_mode, root), True)


def pending_baseline(checkout: Checkout) -> Baseline:
    def version(path: str) -> Version:
        from cltree.review.baselines import baseline_of  # Not needed for the first paint.

        return baseline_of(checkout, path)

    def content(path: str) -> bytes | None:
        blob = version(path).blob
        return next(checkout.repository.store.read([blob])) if blob else None

    return Baseline("the last review", content, lambda path: version(path).mode)


class Comparison:
    """Runs on the viewer's client thread. Each way to show a file returns a notice, or nothing."""

    def __init__(self, call_viewer: Callable[..., object]) -> None:
        self._call = call_viewer
        self._compared_with = self._preferred = ""

    def show(self, path: str, baselines: list[Baseline]) -> str:
        """Use the baseline last chosen, or else the first that can be had."""
        reasons = []
        for baseline in sorted(baselines, key=lambda baseline: baseline.name != self._preferred):
            try:
                before = _content(baseline, path)
            except CltreeError as error:
                reasons.append(f"Cannot compare with {baseline.name}: {error}")
            else:
                self._compared_with = baseline.name
                self._call("diff", path, baseline.name, *before)
                return reasons[0] if reasons else ""
        self._compared_with = ""
        self._call("preview", path)
        return reasons[0] if reasons else "There is nothing to compare it with"

    def show_next(self, path: str, baselines: list[Baseline]) -> str:
        names = [baseline.name for baseline in baselines]
        if self._compared_with not in names:
            return self.show(path, baselines)
        baseline = baselines[(names.index(self._compared_with) + 1) % len(names)]
        self._compared_with = self._preferred = baseline.name
        try:
            before = _content(baseline, path)
        except CltreeError as error:
            self._call("refuse", path, baseline.name, str(error))
        else:
            self._call("diff", path, baseline.name, *before)
        return "There is nothing else to compare it with" if len(names) == 1 else ""


def _content(baseline: Baseline, path: str) -> tuple[bytes | None, int, bool]:
    data = baseline.content(path)
    if data and len(data) > LARGEST_DIFF_BYTES:
        raise CltreeError(f"it was over {format_size(LARGEST_DIFF_BYTES)}")
    return data, baseline.mode(path), baseline.is_committed
