"""Unix sockets in the state folder, which only the user can open."""

from __future__ import annotations

import _socket
import os
import sys
from _socket import AF_UNIX, socket

from cltree.core.state import make_private, state_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def socket_path(name: str) -> str:
    return os.path.join(state_dir(), "runs", f"{name}.sock")


def listen(path: str) -> socket:
    """It takes the place of any that was there."""
    make_private(os.path.dirname(path))
    listener, new = socket(AF_UNIX), f"{path}.{os.getpid()}"
    _by_name(listener.bind, new)
    os.chmod(new, 0o600)
    listener.listen(64)
    os.replace(new, path)
    return listener


def accept(listener: socket) -> socket:
    """It turns away a client in a sandbox, where paths and process ids mean something else."""
    client = socket(AF_UNIX, fileno=listener._accept()[0])  # type: ignore[attr-defined]
    try:
        if sys.platform == "linux":
            peer = client.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED)
            for kind in ("mnt", "pid"):
                if not os.path.samefile(f"/proc/{peer}/ns/{kind}", f"/proc/self/ns/{kind}"):
                    raise ConnectionRefusedError
    except OSError:
        client.close()
        raise
    return client


def connect(path: str, timeout: float) -> socket:
    client = socket(AF_UNIX)
    client.settimeout(timeout)
    try:
        _by_name(client.connect, path)
    except OSError:
        client.close()
        raise
    return client


def receive_all(connection: socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def _by_name(use: Callable[[str], None], path: str) -> None:
    """A socket's path may have 107 bytes, and a state folder's is often longer."""
    here = os.open(os.curdir, os.O_RDONLY)
    try:
        os.chdir(os.path.dirname(path))
        use(os.path.basename(path))
    finally:
        os.fchdir(here)
        os.close(here)
