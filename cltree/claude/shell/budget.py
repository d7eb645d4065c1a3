"""Bounds on the work that one command may cost."""

import time

MAX_COMMAND_BYTES = 512 * 1024
MAX_STEPS = 50_000
MAX_CPU_SECONDS = 1.0
MAX_SECONDS = 5.0
"""Longer, so that a busy machine does not change the answer."""


class Unknowable(Exception):
    """The text does not tell, or finding out would cost too much."""


class Budget:
    def __init__(self) -> None:
        self._steps = MAX_STEPS
        self._deadline = time.monotonic() + MAX_SECONDS
        self._cpu_deadline = time.thread_time() + MAX_CPU_SECONDS

    @property
    def seconds_left(self) -> float:
        left = min(self._deadline - time.monotonic(), self._cpu_deadline - time.thread_time())
        return max(0.0, left)

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0 or not self.seconds_left:
            raise Unknowable
