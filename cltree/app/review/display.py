"""The widget and the process behind the viewer and the review.

Keys become jobs for that process, which does them in order. Only Enter waits for its answer, since
it decides who gets the next key.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cltree.app.feature import Feature, Services
from cltree.app.fields import ask_for_search
from cltree.app.inserts import InsertController
from cltree.app.modes import ALL_THE_WAY, Handler, Mode
from cltree.core.errors import CltreeError
from cltree.viewer.frame import ViewerFrame
from cltree.workspace.checkout import Checkout
from cltree_widgets.file_view import FileView

if TYPE_CHECKING:
    from cltree.review.client import ViewerClient

FOLLOW_SECONDS = 0.25
CHOICE_SECONDS = 10
_TIMEOUT_SECONDS = 0.15
"""The last file stays on show this long, so that stepping through files does not flicker."""
Then = Callable[[Any], object]
Hints = list[tuple[str, str]]


class Display(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.mode: Mode | None = None
        self.path = ""
        self.on_frame: list[Then] = []
        """Each is given the answer to the mode's own question, which comes with every frame."""
        self._question, self._hints = "", Hints()
        self._is_selecting = self._has_query = self._is_stale = False
        self._submitted = self._answered = self._opened = 0
        self._timer: asyncio.TimerHandle | None = None
        send = self.send
        self.widget = FileView(
            on_resize=partial(send, "resize"),
            on_scroll=partial(send, "scroll"),
            on_slide=partial(send, "slide"),
            on_point=self._point,
        )
        self.widgets = [self.widget]
        self.handlers: dict[str, Handler] = {
            "back": self._back,
            "dismiss": self.close,
            "down": partial(send, "move", 1),
            "up": partial(send, "move", -1),
            "page_down": partial(send, "turn_page", 1),
            "page_up": partial(send, "turn_page", -1),
            "top": partial(send, "move", -ALL_THE_WAY),
            "bottom": partial(send, "move", ALL_THE_WAY),
            "open": partial(send, "slide", 1),
            "close": partial(send, "slide", -1),
            "wrap": partial(send, "toggle_wrap"),
            "side_by_side": partial(send, "toggle_side_by_side"),
            "more_context": partial(send, "change_context", 1),
            "less_context": partial(send, "change_context", -1),
            "select_lines": lambda: self.select(not self._is_selecting),
            "search": self._begin_search,
            "choose": self._choose,
        }

    def stop(self) -> None:
        self.mode = None
        if self._timer:
            self._timer.cancel()

    @cached_property
    def client(self) -> ViewerClient:
        """The checkout's viewer, started when it is first needed."""
        from cltree.review.client import ViewerClient

        client = ViewerClient(self.checkout.path)
        self.on_unbind.callback(delattr, self, "client")
        self.on_unbind.callback(client.stop)
        return client

    def open(
        self, mode: Mode, path: str, job: Callable[[], object], hints: Hints, question: str = ""
    ) -> None:
        if self.mode is not mode:
            self.close()
            self.widget.show(ViewerFrame(path))
        self.mode, self.path, self._hints, self._question = mode, path, hints, question
        self._is_selecting = self._has_query = False
        mode.cover, mode.goes_beside, mode.on_leave = self.widget, True, self._forget
        self.submit(job, is_vital=True)
        self._opened = self._submitted
        asyncio.get_running_loop().call_later(_TIMEOUT_SECONDS, self._show_waiting, self._opened)
        self._follow_later()
        self._update_hints()
        self.modes.enter(mode)

    def close(self) -> None:
        if self.mode:
            self.modes.leave(self.mode)

    def send(self, method: str, *arguments: object, then: Then | None = None) -> None:
        if self.mode:
            self.submit(partial(self.client.call, method, *arguments), then=then)

    def submit(
        self,
        job: Callable[[], object],
        *,
        then: Then | None = None,
        is_vital: bool = False,
        redraws: bool = True,
    ) -> Future[Any]:
        """`then` gets its result or its error. Otherwise that is shown, if it is text."""
        self._submitted += 1
        loop, checkout, call = asyncio.get_running_loop(), self.checkout, self.client.call
        serial, question = self._submitted, self._question

        def work() -> tuple[object, tuple[ViewerFrame, object] | None]:
            try:
                answer = job()
            except (CltreeError, OSError) as error:
                if is_vital:
                    raise
                answer = CltreeError(str(error))
            self._is_stale |= redraws or answer is True  # That says that the file has changed.
            if not (self._is_stale and serial == self._submitted):
                return answer, None
            self._is_stale = False
            return answer, call("frame_with", question)

        def hand_over(future: Future[Any]) -> None:
            with suppress(RuntimeError):  # The app has ended.
                take = partial(self._take, future, checkout, serial, then)
                loop.call_soon_threadsafe(self.actions.attempt, take)

        future = self.client.submit(work)
        future.add_done_callback(hand_over)
        return future

    def _take(
        self, future: Future[Any], checkout: Checkout, serial: int, then: Then | None
    ) -> None:
        self._answered = max(self._answered, serial * (not future.cancelled()))
        if future.cancelled() or checkout is not self.checkout:
            return
        try:
            answer, drawn = future.result()
        except (CltreeError, OSError) as error:
            if serial >= self._opened:
                self.close()
            raise CltreeError(str(error)) from None
        if drawn and self.mode and serial >= self._opened:
            self.widget.show(drawn[0])
            self.path = drawn[0].title
            for listener in self.on_frame:
                listener(drawn[1])
        if then:
            then(answer)
        if isinstance(answer, CltreeError):
            raise answer
        if isinstance(answer, str) and answer and not then:
            self.status.notify(answer)

    @property
    def is_idle(self) -> bool:
        return self._answered == self._submitted

    def select(self, is_on: bool) -> None:
        self._is_selecting = is_on
        self.send("select", is_on)
        self._update_hints()

    def step(self, direction: int, otherwise: Handler) -> None:
        """To the next match, while there is a search."""
        if self._has_query:
            self.send("find_again", direction)
        else:
            self._is_selecting = False
            otherwise()
            self._update_hints()

    def _forget(self) -> None:
        self.stop()
        self._question = ""
        self.client.submit(partial(self.client.call, "close"))

    def _show_waiting(self, serial: int) -> None:
        if self.mode and self._answered < serial == self._opened:
            self.widget.show(ViewerFrame(self.path, placeholder="Reading…"))

    def _follow_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(FOLLOW_SECONDS, self._follow_file)

    def _follow_file(self) -> None:
        if self.is_idle and self.widget.display:  # Under another view, nobody sees it.
            self.submit(partial(self.client.call, "follow"), is_vital=True, redraws=False)
        self._follow_later()

    def _update_hints(self) -> None:
        hints = self._hints
        if self._is_selecting:
            hints = [("choose", "insert lines"), ("comment", "comment"), ("back", "unselect")]
            hints[1:1] = [each for each in self._hints if each[0] == "reject"]
        elif self._has_query:
            hints = [("next_change", "next"), ("previous_change", "previous"), ("back", "clear")]
        if self.mode:
            self.mode.hints = hints
        self.modes.changed()

    def _back(self) -> None:
        if self._is_selecting:
            self.select(False)
        elif self._has_query:
            self._has_query = False
            self.send("end_search")
            self._update_hints()
        else:
            self.close()

    def _point(self, y: int, is_dragging: bool) -> None:
        self._is_selecting = is_dragging
        self.send("point", y, is_dragging)
        self._update_hints()

    def wait_for(self, method: str) -> Any:
        """For a key that decides who gets the next one."""
        try:
            return self.client.submit(partial(self.client.call, method)).result(CHOICE_SECONDS)
        except TimeoutError:
            raise CltreeError("The file is still being read; nothing was inserted") from None
        finally:
            self.send("move", 0)  # It may have read the file again.

    def _choose(self) -> None:
        path, lines = self.wait_for("chosen_place")
        if path:
            self.services.get(InsertController).mention([self.checkout.path / path], lines)

    def _begin_search(self) -> None:
        latest: Future[Any] | None = None

        def search(text: str) -> None:
            nonlocal latest
            if latest:
                latest.cancel()  # Each search starts from the same place, so only the last counts.
            self._has_query = bool(text)
            self.status.notify("")
            latest = self.submit(partial(self.client.call, "search", text))

        self.send("begin_search")
        search("")
        steps = {
            "next_match": partial(self.send, "find_again", 1),
            "previous_match": partial(self.send, "find_again", -1),
        }
        ask_for_search(self.modes, search, steps, on_leave=self._update_hints)
