"""Claude's view of the project in one run of the app, as the ledger and the disk show it now."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cltree.claude.ledger.fingerprints import GONE, fingerprint, stamp_of
from cltree.core.database import Database
from cltree.workspace.checkout import Checkout


class ReadState(NamedTuple):
    """Paths are relative to the root, except ``folder``."""

    has_hooks: bool = False
    read: Mapping[str, int] = {}
    """When each file was last read."""
    stale: Mapping[str, int] = {}
    """Each with the stamp that it has now."""
    folder: Path | None = None
    file: str | None = None
    refusal: str = ""
    run: str = ""
    conversations: Sequence[str] = ()
    """The ids that the run has had: each /clear or fork gives a new one."""
    untold: Collection[str] = ()
    """Stale files of which Claude has yet to hear."""


def relative(root: Path, key: bytes) -> str:
    """The path from the root, or the whole path if it is outside."""
    return os.fsdecode(key).removeprefix(os.path.join(root, ""))


def bash_folder(checkout: Checkout, run: str) -> Path | None:
    """Where Claude's Bash tool is, if a hook has said."""
    with checkout.database() as ledger:
        return _latest(ledger, (run, run))[1]


class ReadStateReader:
    def __init__(self) -> None:
        self._digests: dict[bytes, tuple[int, str]] = {}

    def read(self, checkout: Checkout, runs: tuple[str, str]) -> ReadState:
        root = checkout.path
        with checkout.database() as ledger:
            conversation, folder, file, refusal, run = _latest(ledger, runs)
            if conversation is None:
                return ReadState()
            rows = ledger.run(
                "SELECT agent, path, stamp, digest, aware_digest, read_digest, read_at FROM reads"
                " WHERE conversation = ? AND read_digest IS NOT NULL ORDER BY read_at",
                conversation,
            ).fetchall()
            ids = ledger.run("SELECT id FROM conversations WHERE run IN (?, ?)", *runs).fetchall()
        read, stale, known, self._digests = {}, {}, self._digests, {}
        untold: list[str] = []
        for agent, key, stamp, digest, aware_digest, read_digest, read_at in rows:
            read[path := relative(root, key)] = read_at
            if agent:  # A subagent's copies go with it.
                continue
            if (now := stamp_of(key)) != stamp:
                stamp, digest = known.get(key, (stamp, digest))
                if now != stamp:
                    digest = fingerprint(key).digest
                self._digests[key] = now, digest
            if digest != read_digest and not digest == aware_digest == GONE:
                stale[path] = now
                untold += [path] * (digest != aware_digest)
        last_file = relative(root, file) if file else None
        conversations = [each for (each,) in ids]
        return ReadState(
            True, read, stale, folder, last_file, refusal or "", run, conversations, untold
        )


def _latest(
    ledger: Database, runs: tuple[str, str]
) -> tuple[str | None, Path | None, bytes | None, str | None, str]:
    """A background conversation that the pane has come to show goes before the launch's own."""
    query = "SELECT id, folder, file, refusal, run FROM conversations WHERE run IN (?1, ?2)"
    row = ledger.run(f"{query} ORDER BY run = ?2 DESC, seen DESC", *runs).fetchone()
    conversation, folder, file, refusal, run = row or (None,) * 5
    return conversation, Path(os.fsdecode(folder)) if folder else None, file, refusal, run or ""
