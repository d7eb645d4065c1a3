"""A FUSE mirror that, like default APFS, keeps a name's case and form but ignores both.

case_blind_disk.py BACKING MOUNT
"""

import os
import sys
import unicodedata

from fuse import FUSE, Operations


def fold(name):
    return unicodedata.normalize("NFC", name).casefold()


class Mirror(Operations):
    def __init__(self, base):
        self.base = base

    def real(self, path):
        at = self.base
        for name in filter(None, path.split("/")):
            if not os.path.lexists(f"{at}/{name}") and os.path.isdir(at):
                name = next((n for n in os.listdir(at) if fold(n) == fold(name)), name)
            at = f"{at}/{name}"
        return at

    def getattr(self, path, fh=None):
        s = os.fstat(fh) if fh else os.lstat(self.real(path))
        d = {
            k: getattr(s, k)
            for k in ["st_mode", "st_nlink", "st_size", "st_uid", "st_gid", "st_ino", "st_blocks"]
        }
        return d | {k: getattr(s, k + "_ns") for k in ("st_atime", "st_mtime", "st_ctime")}

    use_ns = True

    def readdir(self, path, fh):
        return [".", "..", *os.listdir(self.real(path))]

    def readlink(self, path):
        return os.readlink(self.real(path))

    def symlink(self, path, to):
        os.symlink(to, self.real(path))

    def link(self, path, to):
        os.link(self.real(to), self.real(path))

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def chown(self, path, u, g):
        os.lchown(self.real(path), u, g)

    def utimens(self, path, times=None):
        os.utime(self.real(path), **({"ns": times} if times else {}))

    def truncate(self, path, n, fh=None):
        os.truncate(self.real(path), n)

    def rename(self, old, new):
        old, target = self.real(old), self.real(new)
        if old == target:
            target = f"{os.path.dirname(target)}/{os.path.basename(new)}"
        os.rename(old, target)

    def open(self, path, flags):
        return os.open(self.real(path), flags & ~os.O_NOFOLLOW)

    def create(self, path, mode, fi=None):
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, n, at, fh):
        return os.pread(fh, n, at)

    def write(self, path, data, at, fh):
        return os.pwrite(fh, data, at)

    def release(self, path, fh):
        os.close(fh)


FUSE(
    Mirror(sys.argv[1]),
    sys.argv[2],
    foreground=True,
    nothreads=True,
    use_ino=True,
    hard_remove=True,
    entry_timeout=0,
    attr_timeout=0,
    negative_timeout=0,
)
