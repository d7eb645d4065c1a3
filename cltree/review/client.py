"""The app's side of the viewer's process."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from cltree.core.errors import CltreeError
from cltree.core.worker import Worker, WorkerEndedError


class ViewerClient:
    def __init__(self, root: Path) -> None:
        self._root = str(root.absolute())
        self._worker = Worker("viewer", niceness=5)  # The pane comes first.
        self.submit, self.stop = self._worker.submit, self._worker.stop

    def call(self, method: str, *arguments: object) -> Any:
        """Call a method of the worker's `Session`. Only a submitted job may."""
        try:
            return self._worker.call("cltree.review.worker:answer", self._root, method, *arguments)
        except WorkerEndedError:
            raise CltreeError("The viewer's process has ended; open the file again") from None
