"""Bounds on the work that one command may cost."""

import time

MAX_COMMAND_BYTES = 512 * 1024
MAX_STEPS = 50_000
MAX_SECONDS = 1.0


class Unknowable(Exception):
    """The text does not tell, or finding out would cost too much."""


class Budget:
    def __init__(self) -> None:
        self._steps = MAX_STEPS
        self._deadline = time.monotonic() + MAX_SECONDS

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0 or not self.seconds_left:
            raise Unknowable
