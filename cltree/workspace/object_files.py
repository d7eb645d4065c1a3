"""The files that hold a store's objects: which there are, which are damaged, and which are litter.

Git never writes an object again while a file claims to hold it, so a damaged file must go.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from cltree.core.git import GitError
from cltree.core.lock import LockBusyError
from cltree.core.state import log, make_private
from cltree.workspace.object_store import CHECKED, ObjectStore

YOUNG_SECONDS = 3600
"""`ObjectStore.save` takes no lock, and the row that names its object comes later."""
_CHUNK, _CHECKSUM_BYTES = 1 << 18, 20


def object_files(store: ObjectStore, folders: Sequence[str] = ()) -> dict[str, os.stat_result]:
    """Loose objects, packs and their indexes, by their paths from the objects folder."""
    found = {}
    for name, entry in _entries(store, folders):
        if len(entry.name) == 38 or (
            name.startswith("pack/pack-") and name[-4:] in ("pack", ".idx")
        ):
            with suppress(FileNotFoundError):
                found[name] = entry.stat()
    return found


def stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_ctime_ns}"


def checked(store: ObjectStore) -> dict[str, str] | None:
    """Each file's stamp when it was found whole. It is empty for one that is yet to be read."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(store.path(CHECKED)) as file:
        return dict(json.load(file)["1"])
    return None


def note_checked(store: ObjectStore, stamps: Mapping[str, str]) -> None:
    make_private(store.path("objects/pack"))
    with open(store.path(f"objects/pack/tmp_checked_{os.getpid()}"), "w") as file:
        file.write(json.dumps({"1": stamps}))
    os.replace(file.name, store.path(CHECKED))


@contextmanager
def adding_objects(store: ObjectStore) -> Iterator[None]:
    """Git touches a pack that already has an object. That is no reason to read it all again."""
    before = object_files(store, ["pack"])
    yield
    touched = {
        name: status
        for name, status in object_files(store, ["pack"]).items()
        if (old := before.get(name))
        and old.st_size == status.st_size
        and stamp(old) != stamp(status)
    }
    if touched and (stamps := checked(store)):
        for name, status in touched.items():
            if stamps.get(name) == stamp(before[name]):
                stamps[name] = stamp(status)
        note_checked(store, stamps)


def is_damaged(store: ObjectStore, name: str) -> bool:
    path = store.path(f"objects/{name}")
    try:
        if name.startswith("pack/"):
            return not has_right_checksum(path)
        return _name_of_loose(path) != name.replace("/", "")
    except (OSError, zlib.error):
        return True


def has_right_checksum(path: str) -> bool:
    """Git ends a pack or an index with the hash of the rest."""
    import hashlib

    digest = hashlib.sha1(usedforsecurity=False)
    with open(path, "rb") as file:
        for left in range(os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES, 0, -_CHUNK):
            digest.update(file.read(min(left, _CHUNK)))
        return digest.digest() == file.read()


def set_aside(store: ObjectStore, name: str) -> None:
    """A pack goes with its index, and gives up the objects that can still be read."""
    import mmap

    log(f"{store.folder} has lost or damaged {name}; what is left of it is set aside")
    make_private(store.path("damaged"))
    stem = os.path.splitext(name)[0]
    if name != stem:
        _move_aside(store, f"{stem}.idx")  # First, or git would take the objects for present.
        name = f"{stem}.pack"
        with (
            suppress(OSError, ValueError, GitError),
            open(store.path(f"objects/{name}"), "rb") as file,
        ):
            pack = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            store.git("unpack-objects", "-q", "-r", stdin=pack)  # type: ignore[arg-type]
    _move_aside(store, name)


def sweep(store: ObjectStore) -> None:
    """Removes what killed writers left, unless someone is writing now."""
    if not any(_litter(store)):
        return
    with suppress(LockBusyError), store.locked(0):
        for path in list(_litter(store)):
            with suppress(FileNotFoundError):
                os.unlink(path)


def _litter(store: ObjectStore) -> Iterator[str]:
    for _, entry in _entries(store):
        with suppress(FileNotFoundError):
            if entry.name.startswith(("tmp_", ".tmp-")) or (
                entry.name.startswith(".cltree-")
                and entry.stat().st_mtime < time.time() - YOUNG_SECONDS
            ):
                yield entry.path


def _entries(
    store: ObjectStore, folders: Sequence[str] = ()
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(FileNotFoundError):
        for folder in folders or os.listdir(store.path("objects")):
            with suppress(OSError), os.scandir(store.path(f"objects/{folder}")) as entries:
                yield from ((f"{folder}/{entry.name}", entry) for entry in entries)


def _name_of_loose(path: str) -> str:
    import hashlib

    digest, inflater = hashlib.sha1(usedforsecurity=False), zlib.decompressobj()
    with open(path, "rb") as file:
        while data := file.read(_CHUNK):
            digest.update(inflater.decompress(data))
    return digest.hexdigest() if inflater.eof and not inflater.unused_data else ""


def _move_aside(store: ObjectStore, name: str) -> None:
    with suppress(FileNotFoundError):
        os.replace(store.path(f"objects/{name}"), store.path(f"damaged/{name.replace('/', '-')}"))
