"""Work that a hook waits for only so long, and that ends when Claude does."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import end_running_git
from cltree.core.state import log
from cltree.workspace.object_store import LONGEST_JOB_SECONDS

_SHELLS = ("sh", "dash", "bash", "zsh", "ash")
_WATCH_SECONDS = 0.5


def claude_process() -> int:
    """The hook's parent, past the shell that runs the plugin's command."""
    parent = os.getppid()
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        if os.path.exists("/proc/self/stat"):
            with open(f"/proc/{parent}/stat", errors="replace") as file:
                name, _, rest = file.read().partition("(")[2].rpartition(")")
            above = rest.split()[1]
        else:
            command = ["ps", "-o", "ppid=", "-o", "comm=", "-p", str(parent)]
            above, name = subprocess.check_output(command, text=True, timeout=2).split(None, 1)
        if os.path.basename(name.strip()) in _SHELLS:
            return int(above)
    return parent


def is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def end_with(process: int) -> None:
    """End this process and its git soon after that one. The store is safe to leave at any point."""
    deadline = time.monotonic() + LONGEST_JOB_SECONDS

    def end(*_: object) -> None:
        end_running_git()
        os._exit(1)

    def check(*_: object) -> None:
        if time.monotonic() > deadline or not is_alive(process):
            end()

    signal.signal(signal.SIGTERM, end)
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)


def run_detached(
    urgent: Callable[[], None], later: Callable[[], None], *, claude: int, wait_until: float
) -> None:
    """Run both in a fork, and return when the first is done or the monotonic time has come.

    Raises CltreeError if the first has failed by then.
    """
    waiting, done = os.pipe()
    if os.fork():
        os.close(done)
        with open(waiting, "rb", buffering=0) as pipe:
            is_over = select.select([pipe], [], [], max(0, wait_until - time.monotonic()))[0]
            if is_over and (failure := pipe.read(select.PIPE_BUF)):
                raise CltreeError(os.fsdecode(failure))
        return
    os.close(waiting)
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):  # Claude waits until the hook's output is closed.
            os.dup2(nowhere, stream)
        end_with(claude)
        try:
            urgent()
        except Exception as error:
            with suppress(OSError):
                os.write(done, os.fsencode(str(error))[: select.PIPE_BUF])
            raise
        os.close(done)
        later()
    except (CltreeError, OSError) as error:
        log(f"turns: {error}")
    except Exception:
        import traceback

        log(f"turns: {traceback.format_exc()}")
    finally:
        os._exit(0)
