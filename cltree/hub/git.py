"""Git, aimed at one repository and written to the audit log."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cltree.core.git import GitError, attempt_git, config_variables, failure_of, split_paths
from cltree.hub.journal import Journal

Settings = tuple[tuple[str, str], ...]
# Git has accepted the project's owner by now, but would ask again about its git folder.
FROM_THE_PROJECT = "--upload-pack=git -c 'safe.directory=*' upload-pack"
_TIMEOUT_SECONDS = 1800
_HOUSEKEEPING_OFF: Settings = (
    ("core.hooksPath", os.devnull),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("submodule.recurse", "false"),
)
# A sync that is killed leaves these running, so they hold its lock until they end.
_WRITERS = frozenset(
    {"clone", "read-tree", "reset", "clean", "checkout-index", "update-index", "restore"}
)
# These would read it all the same, which takes 25 ms for 100,000 files.
_NEED_NO_INDEX = ("diff-tree", "fetch")


class RefusedByGitError(GitError):
    def __init__(self, error: GitError, complaint: bytes) -> None:
        super().__init__(*error.args)
        self.complaint = complaint.decode(errors="replace")


@dataclass(frozen=True)
class Git:
    folder: Path
    journal: Journal
    is_hub: bool = False
    settings: Settings = ()  # Passed in the environment: they may hold credentials.
    lock: tuple[int, ...] = ()

    def having(self, settings: Iterable[tuple[str, str]]) -> Git:
        return replace(self, settings=(*self.settings, *settings))

    def without_hooks(self, settings: Settings) -> Git:
        """Those that are set in git's config, which core.hooksPath does not turn off."""
        hooks = {name.rpartition(".")[0] for name, _ in settings if name.startswith("hook.")}
        return self.having((f"{hook}.enabled", "false") for hook in hooks - {"hook"})

    def run(
        self,
        command: str,
        *arguments: str,
        stdin: bytes = b"",
        accept: Container[int] = (0,),
        environment: Mapping[str, str] | None = None,
        start: Path | None = None,
        attempt: int = 1,
    ) -> bytes:
        try:
            done = attempt_git(
                start or self.folder,
                command,
                *arguments,
                stdin=stdin,
                timeout=_TIMEOUT_SECONDS,
                environment={**self._environment(command), **(environment or {})},
                pass_fds=self.lock if command in _WRITERS else (),
                trusted=True,
            )
        except GitError as error:
            self.journal.audit([command, *arguments], attempt, None, b"", os.fsencode(str(error)))
            raise
        # Settings and the contents of files may hold secrets in any shape.
        is_private = command == "config" or "--filters" in arguments
        shown = b"[not logged]" if is_private else done.stdout
        self.journal.audit([command, *arguments], attempt, done.returncode, shown, done.stderr)
        if done.returncode not in accept:
            raise RefusedByGitError(failure_of(command, done), done.stderr)
        return done.stdout

    def text(self, command: str, *arguments: str, accept: Container[int] = (0,)) -> str:
        return os.fsdecode(self.run(command, *arguments, accept=accept)).removesuffix("\n")

    def commit(self, name: str) -> str | None:
        return self.text("rev-parse", "-q", "--verify", f"{name}^{{commit}}", accept=(0, 1)) or None

    def merge_base(self, one: str, other: str) -> str | None:
        return self.text("merge-base", one, other, accept=(0, 1)) or None

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def configuration(self) -> Settings:
        entries = (entry.partition("\n") for entry in split_paths(self.run("config", "-lz")))
        return tuple((name, value if has_value else "true") for name, has_value, value in entries)

    def _environment(self, command: str) -> dict[str, str]:
        environment = {}
        if self.is_hub:  # Named every time, or a hub without one would reach the repository above.
            environment = {"GIT_DIR": str(self.folder / ".git"), "GIT_WORK_TREE": str(self.folder)}
            if command in _NEED_NO_INDEX:
                environment["GIT_INDEX_FILE"] = str(self.folder / ".git" / "no-index")
        asking = os.environ.get("GIT_ASKPASS", dict(self.settings).get("core.askpass", ""))
        environment["GIT_ASKPASS"] = asking  # The user's own program for passwords.
        return environment | config_variables((*_HOUSEKEEPING_OFF, *self.settings), os.environ)
