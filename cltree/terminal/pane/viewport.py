"""Which rows the pane shows, and what is highlighted in them."""

from __future__ import annotations

import re

from cltree.terminal.emulator.lines import Lines, Place, Span
from cltree.terminal.emulator.replies import LONGEST_LINK
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import inverted
from cltree.terminal.emulator.terminal import Frame, Terminal
from cltree.terminal.pane.links import with_wrapped_links


class Viewport:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._top: int | None = None
        """The first line on show; None follows the output."""
        self._is_pinned = False
        self._highlight: Span | None = None
        self._anchor: Span | None = None
        self._clicks = 0
        self._pattern: re.Pattern[str] | None = None
        self._top_before_search = 0
        self._frozen: Frame | None = None

    @property
    def lines_above_bottom(self) -> int:
        if self._top is None:
            return 0
        lines = Lines(self._terminal)
        return lines.frame.first_line - self._first_line(lines)

    def copy_of_frame(self) -> Frame:
        frame = self.frame()
        return Frame([row.copy() for row in frame.rows], frame.cursor, False, frame.first_line)

    def freeze(self, frame: Frame | None) -> None:
        """Show this in the place of the screen, while the two have one size."""
        self._frozen = frame

    def frame(self) -> Frame:
        if frozen := self._frozen:
            screen = self._terminal.screen
            if (len(frozen.rows), len(frozen.rows[0].cells)) == (screen.lines, screen.columns):
                return frozen
        if self._top is None and self._highlight is None:
            return self._terminal.frame()
        lines = Lines(self._terminal)
        top, live = self._first_line(lines), lines.frame
        rows = [
            self._highlighted(lines.row(line), line) for line in range(top, top + len(live.rows))
        ]
        return Frame(rows, live.cursor, live.is_cursor_visible and top == live.first_line, top)

    def linked_frame(self) -> Frame:
        """The frame with its wrapped URLs as links, also those that are partly out of view."""
        frame = self.frame()
        top, count = frame.first_line, len(frame.rows)
        most = 0 if frame is self._frozen else LONGEST_LINK // len(frame.rows[0].cells) + 1
        above, below = Lines(self._terminal).around(top, top + count - 1, most)
        rows = with_wrapped_links(above + frame.rows + below)
        return frame._replace(rows=rows[len(above) : len(above) + count])

    def follow(self) -> bool:
        """Show the live screen with nothing highlighted, and say if that is a change."""
        changed = self._top is not None or self._highlight is not None
        self._top = self._highlight = self._anchor = None
        self._hold_history()
        return changed

    def pin(self) -> None:
        """Stay on these lines, even the newest, whatever output comes."""
        self._is_pinned = True
        self.scroll(0)

    def unpin(self) -> None:
        """Follow the output again, unless a selection has just begun on these lines."""
        self._is_pinned, self._pattern = False, None
        if self._anchor:
            self.scroll(0)
        else:
            self.follow()

    def note_output(self) -> None:
        """Called before the output is drawn."""
        if self._is_pinned and self._top is None:  # A resize let go of the lines.
            self.scroll(0)
        elif not (self._is_pinned or self._anchor or self.lines_above_bottom):
            # A selection may no longer be over its text, or the lines on show have been cleared.
            self.follow()

    def scroll(self, count: int) -> None:
        lines = Lines(self._terminal)
        self._show(lines, self._first_line(lines) + count)

    def start_selection(self, x: int, y: int, clicks: int) -> None:
        """Select by cell, word or line, for one, two or three clicks."""
        self._clicks = clicks
        self._anchor = self._unit_at(x, y)
        self._highlight = self._anchor if clicks > 1 else None
        self._hold_history()

    def extend_selection(self, x: int, y: int) -> None:
        if not self._anchor:
            return
        if y >= self._terminal.screen.lines:
            self.scroll(1)
        elif y == 0 and self._anchor[0].line > self._first_line(Lines(self._terminal)):
            self.scroll(-1)
        start, end = self._unit_at(x, y)
        self._highlight = (min(start, self._anchor[0]), max(end, self._anchor[1]))

    def finish_selection(self) -> str:
        was_selecting, self._anchor = self._anchor, None
        self._hold_history()
        if not (was_selecting and self._highlight):
            return ""
        return Lines(self._terminal).text(self._highlight)

    def begin_search(self) -> None:
        self._top_before_search = self._first_line(Lines(self._terminal))

    def search(self, query: str) -> bool:
        """Show the last match before the end of what was in view when the search began."""
        flags = re.IGNORECASE if query == query.lower() else 0
        self._pattern = re.compile(re.escape(query), flags) if query else None
        self._highlight = None
        self._show(Lines(self._terminal), self._top_before_search)
        return self.find_again(backwards=True) or not query

    def find_again(self, *, backwards: bool) -> bool:
        lines = Lines(self._terminal)
        end_of_view = Place(self._first_line(lines) + len(lines.frame.rows), 0)
        origin = self._highlight[0] if self._highlight else end_of_view
        span = lines.find(self._pattern, origin, backwards=backwards) if self._pattern else None
        if span:
            self._highlight, height = span, len(lines.frame.rows)
            if not 0 <= span[0].line - self._first_line(lines) < height:
                self._show(lines, span[0].line - height // 2)
        return span is not None

    def _first_line(self, lines: Lines) -> int:
        live = lines.frame.first_line
        return live if self._top is None else min(lines.clamp(self._top), live)

    def _show(self, lines: Lines, top: int) -> None:
        top = min(lines.clamp(top), lines.frame.first_line)
        self._top = top if self._is_pinned or top < lines.frame.first_line else None
        self._hold_history()

    def _hold_history(self) -> None:
        is_in_use = self._top is not None or self._anchor is not None
        self._terminal.screen.history.is_being_read = is_in_use

    def _unit_at(self, x: int, y: int) -> Span:
        lines, screen = Lines(self._terminal), self._terminal.screen
        line = self._first_line(lines) + min(y, screen.lines - 1)
        unit = (lines.cell_at, lines.word_at, lines.line_at)[self._clicks - 1]
        return unit(Place(line, min(x, screen.columns - 1)))

    def _highlighted(self, row: Row, line: int) -> Row:
        if not self._highlight or not self._highlight[0].line <= line <= self._highlight[1].line:
            return row
        (first, left), (last, right) = self._highlight
        cells = slice(left if line == first else 0, right + 1 if line == last else None)
        row = row.copy()
        row.styles[cells] = map(inverted, row.styles[cells])
        return row
