"""The thread that serves the panes and the keyboard, so that nothing else can delay a key."""

from __future__ import annotations

import asyncio
import selectors
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from cltree.core import state

T = TypeVar("T")


class LoopThread(threading.Thread):
    def __init__(self) -> None:
        # Unlike kqueue and poll, select works on every kind of terminal device on macOS.
        self.loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        self.loop.set_exception_handler(_log)
        super().__init__(target=self.loop.run_forever, name="pane", daemon=True)

    def call(self, function: Callable[..., T], *args: Any) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)
                raise

        self.loop.call_soon_threadsafe(run)
        return future

    def stop(self) -> None:
        self.call(self.loop.stop)
        self.join()


def _log(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    error = context.get("exception")
    state.log("".join(traceback.format_exception(error)) if error else context["message"])
