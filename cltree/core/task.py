"""The one way to start a thread, for work that mostly waits. Heavy work needs a worker process.

Hooks use it, and concurrent.futures would cost each of them the import of logging.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Task(threading.Thread, Generic[T]):
    """Starts at once, and never holds up the process's exit."""

    def __init__(self, function: Callable[..., T], *arguments: object) -> None:
        super().__init__(daemon=True)
        self._work: Callable[[], T] = lambda: function(*arguments)
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            self._value = self._work()
        except Exception as error:
            self._error = error
        finally:
            del self._work  # Its arguments may hold an earlier task, and that one another.

    def result(self) -> T:
        """Wait for what the function returns or raises."""
        self.join()
        if self._error:
            raise self._error
        return self._value


def together(*functions: Callable[[], Any]) -> list[Any]:
    """All have ended before the first failure is raised."""
    tasks = [Task(function) for function in functions]
    for task in tasks:
        task.join()
    return [task.result() for task in tasks]
