"""The preview and the diff.

Keys become jobs for the viewer's process, which does them in order. Only Enter waits for its
answer, since it decides who gets the next key.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cltree.app.feature import Feature, Services
from cltree.app.fields import ask_for_search
from cltree.app.inserts import InsertController
from cltree.app.modes import ALL_THE_WAY, Mode
from cltree.app.review.baselines import Baseline, Comparison
from cltree.core.errors import CltreeError
from cltree.viewer.frame import ViewerFrame
from cltree.workspace.checkout import Checkout
from cltree_widgets.file_view import FileView

if TYPE_CHECKING:
    from cltree.viewer.client import ViewerClient

FOLLOW_SECONDS = 0.25
CHOICE_SECONDS = 10
_TIMEOUT_SECONDS = 0.15
"""The last file stays on show this long, so that stepping through files does not flicker."""


class ViewerController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.baselines: Callable[[], Sequence[Baseline]] = list
        self.path: str | None = None
        self.on_shown: list[Callable[[str], object]] = []
        self._is_diff = self._is_selecting = self._has_query = self._is_stale = False
        self._is_blame = False
        self._pending = self._shown_version = 0
        self._timer: asyncio.TimerHandle | None = None
        send = self._send
        self.widget = FileView(
            on_resize=partial(send, "resize"),
            on_scroll=partial(send, "scroll"),
            on_slide=partial(send, "slide"),
            on_point=self._point,
        )
        self.widgets = [self.widget]
        self.mode: Mode = Mode(
            "viewer",
            {
                "back": self._back,
                "dismiss": lambda: self.modes.leave(self.mode),
                "down": partial(send, "move", 1),
                "up": partial(send, "move", -1),
                "page_down": partial(send, "turn_page", 1),
                "page_up": partial(send, "turn_page", -1),
                "top": partial(send, "move", -ALL_THE_WAY),
                "bottom": partial(send, "move", ALL_THE_WAY),
                "open": partial(send, "slide", 1),
                "close": partial(send, "slide", -1),
                "next_hunk": partial(send, "step_hunk", 1),
                "previous_hunk": partial(send, "step_hunk", -1),
                "wrap": partial(send, "toggle_wrap"),
                "side_by_side": partial(send, "toggle_side_by_side"),
                "more_context": partial(send, "change_context", 1),
                "less_context": partial(send, "change_context", -1),
                "next_change": partial(self._step, 1, "next_change"),
                "previous_change": partial(self._step, -1, "previous_change"),
                "select_lines": lambda: self._select(not self._is_selecting),
                "search": self._begin_search,
                "choose": self._choose,
                "preview": lambda: self.preview(self.path or ""),
                "diff": lambda: self.diff(self.path or ""),
                "blame": self._toggle_blame,
                "baseline": lambda: self._diff(self.path or "", is_next=self._is_diff),
            },
            on_leave=self._close,
            prompt=lambda: "Diff" if self._is_diff else "Preview",
            cover=self.widget,
        )

    def preview(self, path: str) -> None:
        self._open(path, partial(self._client.call, "preview", path), is_diff=False)

    def diff(self, path: str) -> None:
        self._diff(path, is_next=False)

    def show_change(self, path: str, number: int, step: int | None) -> None:
        self._open(path, partial(self._client.call, "versions", path, number, step), is_diff=True)

    def _toggle_blame(self) -> None:
        path, method = self.path or "", "preview" if self._is_blame else "blame"
        self._open(path, partial(self._client.call, method, path), is_diff=False)
        self._is_blame = method == "blame"

    def stop(self) -> None:
        self.path = None
        if self._timer:
            self._timer.cancel()

    @cached_property
    def _client(self) -> ViewerClient:
        """The checkout's viewer, started when it is first needed."""
        from cltree.viewer.client import ViewerClient

        client = ViewerClient(self.checkout.path)
        self._shown_version = 0
        self.on_unbind.callback(delattr, self, "_client")
        self.on_unbind.callback(client.stop)
        return client

    @cached_property
    def _comparison(self) -> Comparison:
        self.on_unbind.callback(delattr, self, "_comparison")
        return Comparison(self._client.call)

    def _diff(self, path: str, *, is_next: bool) -> None:
        compare = self._comparison.show_next if is_next else self._comparison.show
        self._open(path, partial(compare, path, list(self.baselines())), is_diff=True)

    def _open(self, path: str, job: Callable[[], object], *, is_diff: bool) -> None:
        if self.path is None:
            self.widget.show(ViewerFrame(path))
        self.path, self._is_diff = path, is_diff
        self._is_selecting = self._has_query = self._is_blame = False
        self._submit(job)
        asyncio.get_running_loop().call_later(_TIMEOUT_SECONDS, self._show_waiting)
        self._follow_later()
        self._update_hints()
        self.modes.enter(self.mode)

    def _close(self) -> None:
        client, comparison = self._client, self._comparison

        def forget() -> None:
            comparison.forget_choice()
            client.call("close")

        self.stop()
        client.submit(forget)

    def _show_waiting(self) -> None:
        frame = self.widget.frame
        is_shown = frame and frame.title == self.path and (frame.rows or frame.placeholder)
        if self.path and not is_shown:
            self.widget.show(ViewerFrame(self.path, placeholder="Reading…"))

    def _send(self, method: str, *arguments: object) -> None:
        if self.path is not None:
            self._submit(partial(self._client.call, method, *arguments))

    def _submit(self, job: Callable[[], object], *, redraws: bool = True) -> Future[Any]:
        self._is_stale |= redraws
        self._pending += 1
        loop, checkout = asyncio.get_running_loop(), self.checkout
        future = self._client.submit(job)

        def hand_over(_: object) -> None:
            with suppress(RuntimeError):  # The app has ended.
                loop.call_soon_threadsafe(self._take, future, checkout)

        future.add_done_callback(hand_over)
        return future

    def _take(self, future: Future[Any], checkout: Checkout) -> None:
        self._pending -= 1
        if self.path is None or checkout is not self.checkout:
            return
        try:
            answer = None if future.cancelled() else future.result()
        except (CltreeError, OSError) as error:
            self.modes.leave(self.mode)
            self.status.notify(str(error), warning=True)
            return
        if isinstance(answer, ViewerFrame):
            self._show(answer)
        elif answer is True:  # The file has changed.
            self._is_stale = True
        elif answer:
            self.status.notify(answer)
        if self._is_stale and not self._pending:
            self._is_stale = False
            self._submit(partial(self._client.call, "frame"), redraws=False)

    def _show(self, frame: ViewerFrame) -> None:
        if frame.title != self.path:
            return
        self.widget.show(frame)
        if frame.version and frame.version != self._shown_version:
            self._shown_version = frame.version
            for listener in self.on_shown:
                listener(frame.title)

    def _follow_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(FOLLOW_SECONDS, self._follow_file)

    def _follow_file(self) -> None:
        if not self._pending and self.widget.display:  # Under another view, nobody sees it.
            self._submit(partial(self._client.call, "follow"), redraws=False)
        self._follow_later()

    def _update_hints(self) -> None:
        if self._is_selecting:
            hints = [("choose", "insert lines"), ("back", "unselect")]
        elif self._has_query:
            hints = [("next_change", "next"), ("previous_change", "previous"), ("back", "clear")]
        elif self._is_diff:
            hints = [("back", "close"), ("choose", "insert hunk"), ("next_change", "next file")]
            hints += [("next_hunk", "hunk"), ("baseline", "baseline"), ("preview", "file")]
            hints += [("side_by_side", "split"), ("more_context", "context")]
        else:
            hints = [("back", "close"), ("select_lines", "select"), ("choose", "insert")]
            hints += [("search", "search"), ("diff", "diff"), ("blame", "blame")]
        self.mode.hints = hints
        self.modes.changed()

    def _back(self) -> None:
        if self._is_selecting:
            self._select(False)
        elif self._has_query:
            self._has_query = False
            self._send("end_search")
            self._update_hints()
        else:
            self.modes.leave(self.mode)

    def _select(self, is_on: bool) -> None:
        self._is_selecting = is_on
        self._send("select", is_on)
        self._update_hints()

    def _point(self, y: int, is_dragging: bool) -> None:
        self._is_selecting = is_dragging
        self._send("point", y, is_dragging)
        self._update_hints()

    def _step(self, direction: int, action: str) -> None:
        if self._has_query:
            self._send("find_again", direction)
        elif handler := self.actions.get(action):
            handler()

    def _choose(self) -> None:
        if (path := self.path) is None:
            return
        try:
            choice = self._client.submit(partial(self._client.call, "choice"))
            lines = choice.result(CHOICE_SECONDS)
        except TimeoutError:
            self.status.notify("The file is still being read; nothing was inserted", warning=True)
        except CltreeError as error:
            self.status.notify(str(error), warning=True)
        else:
            self.services.get(InsertController).mention([self.checkout.path / path], lines)
        self._send("move", 0)  # Choosing may have read the file again.

    def _begin_search(self) -> None:
        latest: Future[Any] | None = None

        def search(text: str) -> None:
            nonlocal latest
            if latest:
                latest.cancel()  # Each search starts from the same place, so only the last counts.
            self._has_query = bool(text)
            self.status.notify("")
            latest = self._submit(partial(self._client.call, "search", text))

        self._send("begin_search")
        search("")
        steps = {
            "next_match": partial(self._send, "find_again", 1),
            "previous_match": partial(self._send, "find_again", -1),
        }
        ask_for_search(self.modes, search, steps, on_leave=self._update_hints)
