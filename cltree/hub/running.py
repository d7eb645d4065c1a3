"""Runs programs: the user's ``git commit``, or a command in a copy of the project."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import GitError, run_git, split_paths
from cltree.core.secrets import mask_tokens
from cltree.core.state import make_private
from cltree.core.wording import tell
from cltree.hub.included import copy_included, fingerprint
from cltree.hub.isolation import Roots, isolated_environment
from cltree.hub.place import digest
from cltree.hub.stored import describe, load, store
from cltree.settings.user import load_settings

__all__ = ["isolated_environment", "prepare", "run_attended", "run_isolated"]

LOG_LIMIT_BYTES = 16 << 20
_LOCK_FILES = (
    *("*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "go.sum"),
    *("npm-shrinkwrap.json", "requirements*.txt", "pylock*.toml", "Package.resolved"),
)


class Interrupted(KeyboardInterrupt):
    """A signal came while the command ran. The status is never 0."""

    def __init__(self, status: int) -> None:
        self.status = status


def prepare(project: str, folder: str, setup: str | None, state: str) -> None:
    """Copy the listed files in, and run the setup command if it is due. None is the saved one."""
    roots, record = Roots.of(project, folder), Path(state, "setup.json")
    if setup is None:
        setup = load_settings().commands_for(project).setup
    try:
        make_private(state)
        copy_included(roots, Path(state))
        if not setup:
            return
        done, before = load(record) or {}, _stamp(setup, roots.ours, Path(folder))
        if before in done.pop(folder, ()):
            return
        store(record, done)  # One that is cut short runs again.
        log = os.path.join(state, "setup.log")
        tell(f"setting up; the output goes to {log}")
        if status := run_isolated(project, folder, ["sh", "-c", setup], log):
            last = end_of(log).strip().rpartition("\n")[2]
            raise CltreeError(f"the setup ended with status {status}: {last} (see {log})")
        # It may itself write a lock file, which a sync then takes back.
        store(record, done | {folder: [before, _stamp(setup, roots.ours, Path(folder))]})
    except OSError as error:
        raise CltreeError(describe(error)) from None


def run_isolated(project: str, folder: str, command: Sequence[str], log: str | None) -> int:
    """The status as a shell gives it. No process outlives the call, however that ends."""
    signals: list[int] = []
    command = [*map(Roots.of(project, folder).redirect_argument, command)]
    with ExitStack() as stack:
        (lifeline, held), (failure, failing) = os.pipe(), os.pipe()
        holding, failures = (
            stack.enter_context(open(end, mode)) for end, mode in ((held, "wb"), (failure, "rb"))
        )

        def note(number: int) -> None:
            signals.append(number)
            if not _comes_from_the_terminal(number):
                holding.close()

        try:
            output = os.open(log, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600) if log else None
            if output is None:
                stack.enter_context(_catching(note))
            else:
                stack.callback(_mask, Path(str(log)))
                stack.callback(os.close, output)
            script = Path(__file__).with_name("supervisor.py")
            numbers = map(str, (lifeline, failing, LOG_LIMIT_BYTES if log else 0))
            process = subprocess.Popen(
                [sys.executable, "-IS", script, _folder_of_psutil(), *numbers, *command],
                cwd=folder,
                env=isolated_environment(project, folder),
                stdin=subprocess.DEVNULL if log else None,
                stdout=output,
                stderr=output,
                pass_fds=(lifeline, failing),
                start_new_session=bool(log),
            )
        except OSError as error:
            raise CltreeError(describe(error)) from None
        finally:
            os.close(lifeline)
            os.close(failing)
        try:
            process.wait()
        finally:
            holding.close()
            status = _as_a_shell(process.wait())
        if cause := failures.read():
            raise CltreeError(f"cannot run {command[0]}: {cause.decode()}")
    if signals:
        is_own = status and _comes_from_the_terminal(signals[-1])
        raise Interrupted(status if is_own else 128 + signals[-1])
    return status


def _folder_of_psutil() -> str:
    """The supervisor is isolated from the command's Python settings, so it finds no package."""
    spec = find_spec("psutil")
    assert spec and spec.origin
    return str(Path(spec.origin).parents[1])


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

    def pass_on(number: int) -> None:
        if number in (signal.SIGTERM, signal.SIGHUP):  # The terminal sends it the others itself.
            process.send_signal(number)

    with _catching(pass_on):
        return _as_a_shell(process.wait())


def end_of(log: str, size: int = 4000) -> str:
    with suppress(OSError), open(log, "rb") as file:
        file.seek(max(os.path.getsize(log) - size, 0))
        return file.read(size).decode(errors="replace")
    return ""


def _mask(log: Path) -> None:
    """As a whole, since a private key spans lines. A full disk must not change the result."""
    with suppress(OSError, CltreeError):
        text = os.fsdecode(log.read_bytes())
        if (masked := mask_tokens(text)) != text:
            write_atomically(log, os.fsencode(masked), mode=0o600)


def _stamp(setup: str, top: Path, folder: Path) -> str:
    files = {file for near in {top, folder} for kind in _LOCK_FILES for file in near.glob(kind)}
    if (top / ".git").exists():
        with suppress(GitError):
            patterns = (f":(glob)**/{kind}" for kind in _LOCK_FILES)
            files |= {top / name for name in split_paths(run_git(top, "ls-files", "-z", *patterns))}
    return digest(repr([setup, *((str(file), fingerprint(file)) for file in sorted(files))]))


def _comes_from_the_terminal(number: int) -> bool:
    """Then the command has had it too, and may mean to go on, as a debugger does."""
    with suppress(OSError), open("/dev/tty", "rb", 0) as terminal:
        is_in_front = os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
        return is_in_front and number in (signal.SIGINT, signal.SIGQUIT)
    return False


@contextmanager
def _catching(handle: Callable[[int], None]) -> Iterator[None]:
    caught = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
    previous = {each: signal.signal(each, lambda number, _: handle(number)) for each in caught}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _as_a_shell(status: int) -> int:
    return status if status >= 0 else 128 - status
