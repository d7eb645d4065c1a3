"""A FIFO by which a hook tells the app that the ledger has changed, so the app need not poll."""

import os

from cltree.state import project_dir


def doorbell_path(root: str | os.PathLike[str], run: str) -> str:
    return os.path.join(project_dir(root), f"run-{run}.fifo")


def ring(root: str, run: str) -> None:
    try:
        if run.isalnum():
            descriptor = os.open(doorbell_path(root, run), os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(descriptor, b".")
            finally:
                os.close(descriptor)
    except OSError:  # The app has gone, or has yet to hear the last ring.
        pass
