"""The preview of one file, and its diff."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from cltree.app.feature import Feature, Services
from cltree.app.fields import field_mode
from cltree.app.modes import Mode
from cltree.app.review.baselines import Baseline, Comparison
from cltree.app.review.display import Display

_DIFF_HINTS = [
    *(
        ("back", "close"),
        ("choose", "insert hunk"),
        ("review", "review"),
        ("next_row", "next file"),
        ("next_hunk", "hunk"),
    ),
    *(("baseline", "baseline"), ("preview", "file"), ("side_by_side", "split")),
    ("more_context", "context"),
]
_PREVIEW_HINTS = [
    *(("back", "close"), ("select_lines", "select"), ("choose", "insert"), ("search", "search")),
    *(("diff", "diff"), ("next_row", "next file"), ("comment", "comment"), ("blame", "blame")),
]


class ViewerController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.baselines: Callable[[str], Sequence[Baseline]] = lambda path: []
        self.display = display = services.get(Display)
        self._shows = "Preview"
        self.mode: Mode = Mode(
            "viewer",
            {
                **display.handlers,
                "next_hunk": partial(display.send, "step_hunk", 1),
                "previous_hunk": partial(display.send, "step_hunk", -1),
                "next_change": partial(self._step, 1, "next_change"),
                "previous_change": partial(self._step, -1, "previous_change"),
                "preview": lambda: self.preview(display.path),
                "diff": lambda: self.diff(display.path),
                "blame": self._toggle_blame,
                "go_to_line": self._ask_for_line,
                "render": self._toggle_rendering,
                "baseline": lambda: self.diff(display.path, is_next=self._shows == "Diff"),
            },
            prompt=lambda: self._shows,
        )

    def preview(self, path: str, line: int = 0) -> None:
        """Lines count from 1."""
        self._open(path, partial(self.display.client.call, "preview", path, line), "Preview")

    def diff(self, path: str, *, is_next: bool = False) -> None:
        if self.mode not in self.modes:
            self._comparison = Comparison(self.display.client.call)
        compare = self._comparison.show_next if is_next else self._comparison.show
        self._open(path, partial(compare, path, list(self.baselines(path))), "Diff")

    def show_too(self, path: str) -> None:
        """Another file, in the way that this one is shown."""
        if self._shows == "Diff":
            self.diff(path)
        else:
            self._open(
                path, partial(self.display.client.call, self._shows.lower(), path), self._shows
            )

    def _ask_for_line(self) -> None:
        typed = [""]

        def go() -> None:
            self.modes.leave(field)
            if (text := typed[-1].strip()).isdecimal():
                self.display.send("go_to_line", max(int(text), 1))
            elif text:
                self.status.notify("That is not a line number", warning=True)

        field: Mode = field_mode(
            typed.append,
            {"accept": go, "cancel": lambda: self.modes.leave(field)},
            hints=(("accept", "go to the line"), ("cancel", "cancel")),
            prompt=lambda text: f":{text}▏",
        )
        self.modes.enter(field)

    def _toggle_rendering(self) -> None:
        if self._shows == "Preview":
            self.display.send("toggle_rendering")
        else:
            self.status.notify("Only a preview can be rendered")

    def _toggle_blame(self) -> None:
        if self._shows == "Blame":
            self.preview(self.display.path)
        else:
            path = self.display.path
            self._open(path, partial(self.display.client.call, "blame", path), "Blame")

    def _open(self, path: str, job: Callable[[], object], shows: str) -> None:
        if self.mode not in self.modes and shows != "Diff":
            self._comparison = Comparison(self.display.client.call)
        self._shows = shows
        self.display.open(self.mode, path, job, _DIFF_HINTS if shows == "Diff" else _PREVIEW_HINTS)

    def _step(self, direction: int, action: str) -> None:
        self.display.step(direction, self.actions.get(action, lambda: None))
