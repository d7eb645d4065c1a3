"""A FIFO by which a hook tells the app that the state has changed, so the app need not poll."""

import os

from cltree.claude import job
from cltree.core.state import state_dir


def notifier_path(run: str) -> str:
    return os.path.join(state_dir(), "runs", f"{run}.fifo")


def notify(run: str) -> None:
    """Any app may be showing a background conversation, so that one tells them all."""
    if run.isalnum():
        _write(notifier_path(run))
    elif job.is_job(run):
        notify_all()


def notify_all() -> None:
    try:
        for entry in os.scandir(os.path.dirname(notifier_path(""))):
            _write(entry.path)
    except OSError:  # A hook must still give its answer.
        pass


def _write(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, b".")
        finally:
            os.close(descriptor)
    except OSError:  # The app has gone, or has yet to read the last byte.
        pass
