"""Committing what is staged and what is accepted, with the user's own hooks, signing and editor."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.core.task import Task
from cltree.review.contents import Contents
from cltree.review.staging import accepted_files, stage_accepted, staged_unjudged
from cltree.turns.staging import staged
from cltree.workspace.checkout import Checkout

_NOTHING = "there is nothing to commit: accept or stage a change first"
_SCISSORS = b" ------------------------ >8 "
_HEARD_BYTES, _LAST_WORDS_SECONDS = 2000, 0.5


def to_commit(checkout: Checkout) -> list[tuple[str, str]]:
    """Each file that would be in a commit, with why."""
    reasons = dict.fromkeys(_all_staged(checkout.root), "staged")
    for path in accepted_files(checkout, Contents(checkout)):
        reasons[path] = "accepted and staged" if path in reasons else "accepted"
    reasons |= dict.fromkeys(staged_unjudged(checkout, Contents(checkout)), "staged, not accepted")
    if not reasons:
        raise CltreeError(_NOTHING)
    return sorted(reasons.items())


def _all_staged(root: str) -> list[str]:
    """Git commits what is staged outside the project's folder too."""
    top = os.path.join(root, os.fsdecode(run_git(root, "rev-parse", "--show-cdup")[:-1]))
    return [
        os.path.relpath(os.path.join(top, path), root) for path in staged(os.path.normpath(top))
    ]


class Commit:
    """Making one stages the accepted hunks. Run `command` on the terminal, and then `finish`."""

    def __init__(self, checkout: Checkout, message: str | None = None) -> None:
        checkout.register()
        root, self._kept = checkout.root, os.path.join(checkout.state_folder, "commit-message")
        self._unstage = stage_accepted(checkout, Contents(checkout))
        if not _all_staged(root):
            raise CltreeError(_NOTHING)
        draft = run_git(root, "rev-parse", "--git-path", "COMMIT_EDITMSG")[:-1]
        self._draft = os.path.join(root, os.fsdecode(draft))
        self._stamp, self._message = _stamp(self._draft), message
        self.command = ["git", "-C", root, "commit"]
        if message is not None:
            self.command.append(f"--message={message}")
        elif os.path.exists(self._kept):
            self.command += ["--edit", f"--file={self._kept}"]

    def finish(self, status: int, complaint: str) -> None:
        if not status:
            with suppress(FileNotFoundError):
                os.unlink(self._kept)
            return
        is_kept = self._keep_message()
        with suppress(CltreeError):
            self._unstage()
        lines = [line.strip() for line in complaint.splitlines() if line.strip()]
        cause = " ".join(lines[-3:]) or f"a hook refused it with status {status}"
        raise CltreeError(f"nothing was committed: {cause}" + "; the message is kept" * is_kept)

    def _keep_message(self) -> bool:
        data = (self._message or "").encode(errors="surrogateescape")
        if not data and _stamp(self._draft) != self._stamp:
            with suppress(OSError), open(self._draft, "rb") as file:
                draft = file.read().partition(_SCISSORS)[0]
                data = run_git(self.command[2], "stripspace", "--strip-comments", stdin=draft)
        if data:
            write_atomically(self._kept, data)
        return os.path.exists(self._kept)


def run_telling(
    command: Sequence[str], run: Callable[[Sequence[str], int], int]
) -> tuple[int, str]:
    """Its status and the end of its standard error, which the user sees as it comes too."""
    reading, writing = os.pipe()
    heard = bytearray()

    def pass_on() -> None:
        with open(reading, "rb", 0) as pipe:
            while data := pipe.read(1 << 16):
                heard[:] = (heard + data)[-_HEARD_BYTES:]
                with suppress(OSError):
                    os.write(2, data)

    task = Task(pass_on)
    try:
        status = run(command, writing)
    finally:
        os.close(writing)
    task.join(_LAST_WORDS_SECONDS)  # A hook's own child may keep the pipe open.
    return status, heard.decode(errors="replace")


def _stamp(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
