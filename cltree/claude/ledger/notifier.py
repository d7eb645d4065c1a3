"""A FIFO by which a hook tells the app that the ledger has changed, so the app need not poll."""

import os

from cltree.claude import job
from cltree.core.state import project_dir


def notifier_path(root: str | os.PathLike[str], run: str) -> str:
    return os.path.join(project_dir(root), f"run-{run}.fifo")


def ring(root: str, run: str) -> None:
    """Any of the project's apps may be showing a background conversation, so it tells them all."""
    try:
        if run.isalnum():
            _write(notifier_path(root, run))
        elif job.is_job(run):
            for entry in os.scandir(project_dir(root)):
                if entry.name.endswith(".fifo"):
                    _write(entry.path)
    except OSError:  # The hook must still give its answer.
        pass


def _write(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, b".")
        finally:
            os.close(descriptor)
    except OSError:  # The app has gone, or has yet to hear the last ring.
        pass
