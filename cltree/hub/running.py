"""Runs a program on the user's terminal: their ``git commit``, or a command in the hub."""

from __future__ import annotations

import signal
import subprocess
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import without_repository_variables
from cltree.hub import locks
from cltree.hub.clone import read_marker
from cltree.hub.place import HubPlace
from cltree.hub.result import load_result


def run_in_hub(place: HubPlace, command: list[str]) -> int:
    if not place.result_path.exists():
        place.require_hub()
    with locks.shared(place):
        result, marker = load_result(place.result_path), read_marker(place.clone)
        if result and result.status != "ok":
            raise CltreeError(f"the last sync was not ok: {result.error}")
        if not result or not marker or marker.moving:
            raise CltreeError("the hub is not whole; run cltree hub sync")
        environment = without_repository_variables()
        for name in ("CLTREE_PROJECT", "CLTREE_RUN"):  # They name the user's own files.
            environment.pop(name, None)
        return run_attended(command, place.project_in_hub(), environment)


def run_attended(
    command: list[str], folder: Path, environment: dict[str, str], stdout: int | None = None
) -> int:
    """Wait for the program whatever signal comes, and return its status as a shell would."""
    try:
        process = subprocess.Popen(
            command, cwd=folder, env=environment | {"PWD": str(folder)}, stdout=stdout
        )
    except OSError as error:
        raise CltreeError(f"cannot run {command[0]}: {error.strerror}") from None

    def pass_on(number: int, _: object) -> None:
        if number in (signal.SIGTERM, signal.SIGHUP):  # The terminal sends it the others itself.
            process.send_signal(number)

    caught = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
    previous = {number: signal.signal(number, pass_on) for number in caught}
    try:
        status = process.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status
