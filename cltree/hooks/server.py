"""The hooks' worker. It has everything imported, and runs the same code as a hook that is alone.

A request is the hook's environment, each entry ended by a NUL, then one more NUL and the event. The
answer is spaces, as signs of life, then the hook's output and a line feed. `client.pl` sends it.
"""

from __future__ import annotations

import importlib
import io
import os
import select
import signal
import time
from _socket import MSG_DONTWAIT, socket
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from cltree.core.database import keep_connections
from cltree.core.local_socket import accept, listen, receive_all
from cltree.core.state import log
from cltree.hooks.responder import respond

_MOST_HANDLERS, _REQUEST_SECONDS = 8, 2
_CHECK_SECONDS = 2
_BUSY_SECONDS = 0.02
"""A request that no handler has taken by then gets a new one."""
_WARM = (
    *("hooks.handlers", "hooks.turn_events", "hooks.protected_changes", "turns.prune"),
    *("turns.recording.glance", "claude.guard.shell_check", "claude.shell.effects"),
    *("claude.ledger.context", "claude.ledger.shell_calls", "claude.ledger.outside_changes"),
    "hooks.collision_events",
)


def serve(app: Connection, path: str) -> None:
    """It only hands requests on, so that a slow one keeps no other waiting."""
    for name in ("psutil", *(f"cltree.{name}" for name in _WARM)):
        importlib.import_module(name)
    listener, handlers = listen(path), set[int]()
    listener.setblocking(False)
    life, alive = os.pipe()
    while True:
        if not handlers or (len(handlers) < _MOST_HANDLERS and _is_unserved(listener)):
            if not (handler := os.fork()):
                os.close(alive)
                app.close()
                _handle_requests(listener, life)
            handlers.add(handler)
        if (
            app.fileno()
            in select.select([app.fileno(), listener.fileno()], [], [], _CHECK_SECONDS)[0]
        ):
            return
        time.sleep(_BUSY_SECONDS)
        handlers -= {each for each in handlers if os.waitpid(each, os.WNOHANG)[0]}
        if not os.path.exists(path):  # A hook has given up on them.
            while handlers:
                os.kill(handler := handlers.pop(), signal.SIGKILL)
                os.waitpid(handler, 0)
            listener.close()
            (listener := listen(path)).setblocking(False)


def _is_unserved(listener: socket) -> bool:
    return bool(select.select([listener], [], [], 0)[0])


def _handle_requests(listener: socket, life: int) -> None:
    try:
        keep_connections()
        held = [listener]
        os.register_at_fork(after_in_child=lambda: [*map(socket.close, held)])
        while life not in select.select([listener.fileno(), life], [], [])[0]:
            with suppress(OSError), closing(accept(listener)) as hook:
                held[1:] = [hook]
                _handle(hook)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:  # Scans that went on by themselves.
                    pass
    except Exception as error:
        log(f"the hooks' worker: {error!r}")
    finally:
        os._exit(0)


def _handle(hook: socket) -> None:
    """Closing with no answer leaves the event to the hook."""
    heard_at = time.time_ns()
    hook.settimeout(_REQUEST_SECONDS)
    entries, _, event = receive_all(hook).partition(b"\0\0")
    hook.send(b" ")  # It fails if the hook has given up meanwhile.
    variables = dict(entry.partition(b"=")[::2] for entry in entries.split(b"\0"))
    variables.pop(b"", None)
    for name in os.environb.keys() - variables.keys():
        del os.environb[name]
    os.environb.update(variables.items() - os.environb.items())

    def pulse() -> None:
        with suppress(OSError):
            hook.send(b" ", MSG_DONTWAIT)

    answer = respond(io.BufferedReader(io.BytesIO(event)), heard_at, pulse)
    hook.sendall(f"{answer}\n".encode())
