"""What each conversation read and then built on, as the ledger and the steps have it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from cltree.core.database import Database
from cltree.turns.records import unpack
from cltree.workspace import registry
from cltree.workspace.repository import Repository

_MOST_VERSIONS = 10
_READ = "conversation, path, read_digest, read_text_digest, lines, read_at"
_TRUE_READ = "read_digest IS NOT NULL AND doubted_since IS NULL AND NOT is_memory"
_READS = f"""
SELECT conversation, path, read_digest, read_text_digest, lines, min(read_at) FROM (
    SELECT {_READ} FROM reads WHERE {_TRUE_READ}
    UNION ALL SELECT {_READ} FROM earlier_reads WHERE {_TRUE_READ}
    UNION ALL SELECT {_READ} FROM compacted_reads
) WHERE conversation = ? GROUP BY path, read_digest, lines"""
_WRITES = """
SELECT conversation, changes.checkout, path, max(seen), began, new
FROM changes JOIN steps ON steps.id = step
WHERE author IN ('claude', 'unsure') GROUP BY 1, 2, 3 ORDER BY 4"""


class Read(NamedTuple):
    file: str
    """Absolute. It may be another checkout's copy: Claude often reads before it enters its own."""
    digests: tuple[str, str | None]
    """Of the bytes, and of the text."""
    lines: str | None
    at: int


class Write(NamedTuple):
    began: int
    seen: int
    blob: str


class Reliance:
    def __init__(self, repository: Repository, roots: Iterable[str]) -> None:
        self._repository, self._roots = repository, sorted(roots, key=len, reverse=True)
        self.writes: dict[str, dict[str, dict[str, Write]]] = defaultdict(dict)
        """By root, conversation and path: how it last changed the file."""
        self.reads: dict[str, dict[str, list[Read]]] = defaultdict(dict)
        """By conversation and path."""
        self._checkouts: dict[str, int] = {}
        root_of = cache(registry.root_of)
        with repository.database() as ledger:
            for conversation, checkout, key, seen, began, new in ledger.run(_WRITES).fetchall():
                folder = root_of(checkout) or ""
                self._checkouts[folder] = checkout
                if place := self._place(os.path.join(folder, os.fsdecode(key))):
                    write = Write(began or seen, seen, unpack(new).blob)
                    self.writes[place[0]].setdefault(conversation, {})[place[1]] = write
            for conversation in {each for writers in self.writes.values() for each in writers}:
                self._load_reads(ledger, conversation)

    def versions(self, file: str, since: int) -> Iterator[bytes]:
        """What a file held before each of the changes that were recorded after a moment."""
        root, path = self._place(file) or ("", "")
        query = "SELECT old FROM changes WHERE checkout = ? AND path = ? AND seen >= ? ORDER BY id"
        with self._repository.database() as ledger:
            rows = ledger.run(query, self._checkouts.get(root), os.fsencode(path), since)
            blobs = [unpack(old).blob for (old,) in rows.fetchmany(_MOST_VERSIONS)]
        if blobs := list(filter(None, blobs)):
            store = self._repository.store
            yield from store.read(list(store.sizes(blobs)))

    def _load_reads(self, ledger: Database, conversation: str) -> None:
        for _, key, digest, text_digest, lines, at in ledger.run(_READS, conversation):
            if place := self._place(file := os.fsdecode(key)):
                read = Read(file, (digest, text_digest), lines, at or 0)
                self.reads[conversation].setdefault(place[1], []).append(read)

    def _place(self, file: str) -> tuple[str, str] | None:
        """The innermost root, as a worktree may lie in the main checkout."""
        root = next((root for root in self._roots if file.startswith(f"{root}/")), None)
        return (root, file[len(root) + 1 :]) if root else None


def keep_through_compaction(ledger: Database, conversation: str) -> None:
    """Claude forgets what it read, but its work still rests on that."""
    for table in ("reads", "earlier_reads"):
        statement = f"INSERT INTO compacted_reads SELECT {_READ} FROM {table}"
        ledger.run(f"{statement} WHERE conversation = ? AND {_TRUE_READ}", conversation)
