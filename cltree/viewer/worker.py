"""The viewer's process: calls the reader's methods as asked, until its input ends."""

from __future__ import annotations

import os
import pickle
import sys

from cltree.core.errors import CltreeError
from cltree.viewer.reader import Reader


def serve(root: str) -> None:
    os.nice(5)  # The pane comes first.
    reader = Reader(root)
    while True:
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = getattr(reader, method)(*arguments)
        except CltreeError as error:
            answer = error
        except Exception as error:  # A lexer's fault, or no memory, must not end the session.
            reader.close()
            answer = CltreeError(f"The viewer failed: {error!r}")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
