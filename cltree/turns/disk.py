"""Reading and replacing a project's files, by their exact names and without following any link."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress

from cltree.core.atomic_write import write_atomically
from cltree.core.file_names import Spellings
from cltree.core.xattrs import copy_access_list
from cltree.turns.model import ABSENT, Version, folders_of, why_not_to_save
from cltree.turns.snapshots.attributes import attributes_of, give_attributes, ids_of
from cltree.workspace.object_store import blob_name

_NO_SUCH_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Disk:
    """It remembers how names are spelled, so take a new one after a rename."""

    def __init__(self, root: str) -> None:
        self.root, self.spellings = root, Spellings(root)

    def read(self, path: str) -> tuple[Version, bytes]:
        """A file is absent if a folder has its name, and the reverse. So is all behind a link."""
        whole = os.path.join(self.root, path.removesuffix("/"))
        try:
            with self._parent(path) as (folder, name):
                status = os.lstat(name, dir_fd=folder)
                is_folder = stat.S_ISDIR(status.st_mode)
                if is_folder != path.endswith("/") or self.spellings.of(path) != path:
                    return ABSENT, b""
                if is_folder:
                    return attributes_of(whole, status), b""
                if reason := why_not_to_save(self.root, path, status.st_size):
                    return Version(why_unsaved=reason), b""
                if stat.S_ISLNK(status.st_mode):
                    data = os.fsencode(os.readlink(name, dir_fd=folder))
                elif stat.S_ISREG(status.st_mode):
                    with open(os.open(name, _FILE, dir_fd=folder), "rb") as file:
                        data = file.read()
                else:
                    return Version(why_unsaved="it is not a regular file"), b""
        except OSError as error:
            is_absent = error.errno in _NO_SUCH_FOLDER
            return ABSENT if is_absent else Version(why_unsaved="it cannot be read"), b""
        return attributes_of(whole, status)._replace(blob=blob_name(data)), data

    def version(self, path: str) -> Version:
        return self.read(path)[0]

    def obstacle(self, path: str, leaving: Container[str]) -> str:
        """What would still be in the way of a file or folder once some files are removed."""
        spelled = self.spellings.of(path)
        for folder in (*folders_of(spelled), *[spelled] * path.endswith("/")):
            whole = os.path.join(self.root, folder := folder[:-1])
            if os.path.islink(whole) or (os.path.exists(whole) and not os.path.isdir(whole)):
                return "" if folder in leaving else f"{folder} is no longer a folder"
        whole = os.path.join(self.root, spelled)
        if path.endswith("/") or spelled in leaving or not os.path.lexists(whole):
            return ""
        if os.path.isdir(whole) and not os.path.islink(whole):
            is_free = self.would_be_empty(spelled, leaving)
            return "" if is_free else "it is now a folder with other files in it"
        return "" if spelled == path else f"{spelled} now has its name"

    def would_be_empty(self, folder: str, leaving: Container[str]) -> bool:
        """Of files: there may be other folders in it."""
        for inner, folders, files in os.walk(os.path.join(self.root, folder)):
            links = [name for name in folders if os.path.islink(os.path.join(inner, name))]
            for name in files + links:
                if os.path.relpath(f"{inner}/{name}", self.root) not in leaving:
                    return False
        return True

    def remove(self, path: str) -> None:
        with self._opened_up(path) as (folder, name):
            (os.rmdir if path.endswith("/") else os.unlink)(name, dir_fd=folder)

    def make_folder(self, path: str) -> None:
        """It is private until it is given its attributes."""
        with self._opened_up(path) as (folder, name):
            try:
                os.mkdir(name, 0o700, dir_fd=folder)
            except FileExistsError:  # Under another spelling, with files that are not saved.
                spelled = Spellings(self.root).of(path)[:-1].rpartition("/")[2]
                os.rename(spelled, name, src_dir_fd=folder, dst_dir_fd=folder)

    def give_attributes(self, path: str, version: Version) -> None:
        with self._parent(path) as (folder, name):
            descriptor = os.open(name, _FILE, dir_fd=folder)
            try:
                give_attributes(descriptor, version)
            finally:
                os.close(descriptor)

    def overwrite(self, path: str, version: Version, data: bytes) -> None:
        """For a file with hard links, which a rename would part from it."""
        self.give_attributes(path, version._replace(mode=version.mode | stat.S_IWUSR))
        write_atomically(os.path.join(self.root, path), data)
        self.give_attributes(path, version)

    def replace(self, path: str, version: Version, data: bytes, *, link_to: str = "") -> None:
        copy = f".cltree-{os.urandom(6).hex()}.new"
        with self._opened_up(path) as (folder, name):
            try:
                if link_to:
                    os.link(os.path.join(self.root, link_to), copy, dst_dir_fd=folder)
                elif stat.S_ISLNK(version.mode):
                    os.symlink(data, copy, dir_fd=folder)
                    with suppress(OSError):
                        os.chown(copy, *ids_of(version.owner), dir_fd=folder, follow_symlinks=False)
                else:
                    _create(folder, copy, version, data)
                    with suppress(OSError):
                        copy_access_list(name, copy, folder)
                if not os.path.islink(whole := os.path.join(self.root, path)):
                    for inner, _, _ in os.walk(whole, topdown=False):
                        os.rmdir(inner)
                os.replace(copy, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(copy, dir_fd=folder)

    @contextmanager
    def _opened_up(self, path: str) -> Iterator[tuple[int, str]]:
        """Like `_parent`, with a read-only folder made writable meanwhile."""
        with self._parent(path) as (folder, name), ExitStack() as undo:
            if not (mode := stat.S_IMODE(os.fstat(folder).st_mode)) & stat.S_IWUSR:
                with suppress(PermissionError):
                    os.fchmod(folder, mode | stat.S_IWUSR)
                    undo.callback(os.fchmod, folder, mode)
            yield folder, name

    @contextmanager
    def _parent(self, path: str) -> Iterator[tuple[int, str]]:
        *folders, name = path.removesuffix("/").split("/")
        start = "/" if os.path.isabs(path) else self.root
        descriptor = os.open(start, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for folder in filter(None, folders):
                inner = os.open(folder, _FOLDER, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor, name
        finally:
            os.close(descriptor)


def _create(folder: int, name: str, version: Version, data: bytes) -> None:
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        give_attributes(descriptor, version)
        os.fsync(descriptor)
