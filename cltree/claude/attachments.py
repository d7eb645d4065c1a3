"""Whether Claude Code will attach a mentioned file. Hooks import this, so it must load quickly."""

import os
import stat

LARGEST_ATTACHMENT = 256 * 1024
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
# Claude Code goes by the suffix, and skips these without a word.
_BINARY = (
    *(".bin", ".dat", ".exe", ".dll", ".so", ".dylib", ".o", ".a", ".class", ".jar", ".pyc"),
    *(".wasm", ".zip", ".gz", ".tar", ".bz2", ".xz", ".7z", ".db", ".sqlite", ".ico", ".mp3"),
    *(".mp4", ".ttf", ".otf", ".woff", ".woff2", ".docx", ".xlsx", ".pptx"),
)


def why_not_attached(path: str, *, has_range: bool = False) -> str:
    """The word for a file that Claude will not get as it is: binary or too large. Else nothing."""
    name = path.lower()
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or name.endswith(_MEDIA):
            return ""
        with open(path, "rb") as file:
            if name.endswith(_BINARY) or b"\0" in file.read(8192):
                return "binary"
    except OSError:
        return "unreadable"
    return "too large" if status.st_size > LARGEST_ATTACHMENT and not has_range else ""
