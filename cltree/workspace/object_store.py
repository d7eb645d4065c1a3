"""cltree's own git object store for one repository. No setting of the user's reaches it."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import GitError, config_variables, run_git
from cltree.core.lock import Lock
from cltree.core.state import make_private

LONGEST_JOB_SECONDS = 600
BUSY = "a snapshot is being taken; try again in a moment"
CHECKED = "checked.json"
"""Lists the files of objects that were found whole. Without it, all are read again."""
_BYTES_AT_ONCE = 4 << 20
_FILES = {
    # This outranks the project's .gitattributes.
    "info/attributes": "* -text -eol -crlf -filter -ident !working-tree-encoding !diff\n",
    "config": """\
[core]
repositoryFormatVersion = 0
fileMode = true
symlinks = true
protectNTFS = false
protectHFS = false
excludesFile = /dev/null
attributesFile = /dev/null
compression = 1
packedGitWindowSize = 8m
packedGitLimit = 32m
deltaBaseCacheLimit = 16m
[index]
version = 4
[pack]
threads = 1
windowMemory = 32m
deltaCacheSize = 16m
""",
    "HEAD": "ref: refs/heads/unused\n",
}


class GitFolder:
    """A git folder of cltree's. Each has its own index, and all of a repository's share objects."""

    def __init__(self, folder: str, objects: str, work_tree: str) -> None:
        self.folder, self.work_tree, self._objects = folder, work_tree, objects

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        index: str = "index",
        work_tree: str = "",
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        self._set_up()
        folder = work_tree or self.work_tree
        environment = {
            "GIT_DIR": self.folder,
            "GIT_OBJECT_DIRECTORY": self._objects,
            "GIT_WORK_TREE": folder,
            "GIT_INDEX_FILE": self.path(index),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            # Or glibc asks the kernel anew for zlib's buffers at every object.
            "MALLOC_TOP_PAD_": str(16 << 20),
            **config_variables((settings or {}).items(), {}),
        }
        return run_git(
            folder, *arguments, stdin=stdin, timeout=LONGEST_JOB_SECONDS, environment=environment
        )

    def locked(self, timeout: float = LONGEST_JOB_SECONDS, *, is_shared: bool = False) -> Lock:
        self._set_up()
        return Lock(self.path("cltree.lock"), timeout=timeout, busy=BUSY, is_shared=is_shared)

    def _set_up(self) -> None:
        """Every time, since with a setting lost git would go on, and convert what it saves."""
        for folder in (self._objects, self.path("refs")):
            make_private(folder)
        for name, text in _FILES.items():
            with suppress(OSError), open(self.path(name), "rb") as file:
                if file.read() == text.encode():
                    continue
            write_atomically(self.path(name), text.encode())

    def discard(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path(name))


class ObjectStore(GitFolder):
    """Those who add objects share its lock, and whoever removes any holds it alone, briefly."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder, os.path.join(folder, "objects"), folder)

    def index_for(self, folder: str, work_tree: str) -> GitFolder:
        return GitFolder(folder, self._objects, work_tree)

    def read(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """It holds a few megabytes at a time, or one larger blob."""
        sizes = self.sizes(blobs) if len(blobs) > 2 else dict.fromkeys(blobs, _BYTES_AT_ONCE)
        batch: list[str] = []
        total = 0
        for blob in blobs:
            batch.append(blob)
            if (total := total + sizes.get(blob, 0)) >= _BYTES_AT_ONCE:
                yield from self._read_batch(batch)
                batch, total = [], 0
        if batch:
            yield from self._read_batch(batch)

    def sizes(self, names: Iterable[str]) -> dict[str, int]:
        """Of those objects that are there."""
        rows = map(str.split, self._cat("--batch-check", names).decode().splitlines())
        return {row[0]: int(row[-1]) for row in rows if row[-1].isdigit()}

    def _read_batch(self, blobs: Sequence[str]) -> Iterator[bytes]:
        output, place = self._cat("--batch", blobs), 0
        for blob in blobs:
            body = output.index(b"\n", place) + 1
            size = output[place:body].split()[-1]
            data = output[body : body + int(size)] if size.isdigit() else None
            if data is None or blob_name(data) != blob:
                self.doubt()
                raise CltreeError(f"{self.folder} is damaged: it has lost the object {blob}")
            yield data
            place = body + len(data) + 1

    def _cat(self, option: str, names: Iterable[str]) -> bytes:
        try:
            return self.git("cat-file", option, "--buffer", stdin=lines(names))
        except GitError:
            self.doubt()
            raise

    def doubt(self) -> None:
        """Have the next check read everything. A failing disk changes no file's times."""
        with suppress(OSError):
            self.discard(CHECKED)

    def save(self, data: bytes) -> str:
        """Returns the blob's name. An object that is there is made young again, for pruning."""
        name = blob_name(data)
        with suppress(OSError, zlib.error), open(self._loose(name), "rb") as file:
            if zlib.decompress(file.read()) == b"blob %d\0" % len(data) + data:
                os.utime(file.name)
                return name
        self.save_durably(data)
        return name

    def _loose(self, name: str) -> str:
        return self.path(f"objects/{name[:2]}/{name[2:]}")

    def save_durably(self, data: bytes) -> None:
        """Git would skip an object that it has, though that copy may not have reached the disk."""
        name = blob_name(data)
        packed = zlib.compress(b"blob %d\0" % len(data) + data, 1)
        path = self._loose(name)
        make_private(os.path.dirname(path))
        with suppress(FileNotFoundError):
            os.chmod(path, 0o600)
        write_atomically(path, packed, mode=0o600)


def blob_name(data: bytes) -> str:
    import hashlib

    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()
