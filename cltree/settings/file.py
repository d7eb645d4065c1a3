"""Reads a settings file as a table. Hooks import this, so it stays light."""

from __future__ import annotations

import os
import stat

from cltree.core.errors import CltreeError, not_utf_8
from cltree.core.text import decode_unicode
from cltree.core.wording import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

FORMAT_VERSION = 1
SIZE_LIMIT_BYTES = 1_000_000
KEY_LIMIT_PARTS = 32
# One that is never closed matches too, or the search would start over at each quote.
_STRING_OR_COMMENT = "|".join(
    (
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}',
        r"'''(?:[^']++|'(?!''))*+'{0,5}",
        r'"(?:[^"\\\n]++|\\.)*+"?',
        r"'[^'\n]*+'?",
        r"#.*",
    )
)


def settings_path() -> str:
    base = os.environ.get("XDG_CONFIG_HOME", "")
    if not os.path.isabs(base):  # The XDG specification says to ignore a relative one.
        base = os.path.expanduser("~/.config")
    return os.path.join(base, "cltree", "config.toml")


def read_table(path: str) -> dict[str, Any]:
    """The file's settings, less its version. A missing file has none."""
    try:
        table = parse_toml(read_text(path))
        _check_version(table.pop("version", FORMAT_VERSION))
        return table
    except (FileNotFoundError, NotADirectoryError):
        folder = os.path.dirname(path)
        if os.path.islink(path):
            cause = "is a link to a file that does not exist"
        elif os.path.islink(folder) and not os.path.exists(folder):
            cause = "its folder is a link to one that does not exist"
        else:
            return {}
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except ValueError as error:
        cause = str(error)
    raise broken(path, cause)


def read_text(path: str) -> str:
    """A small file that a person typed, however it was saved. Raises OSError or ValueError."""
    return _decode(_read(path))


def parse_toml(text: str) -> dict[str, Any]:
    """The one way to parse TOML. Raises ValueError with one line."""
    import tomllib  # Slow to import, and many users have no settings file.

    _check_key_lengths(text)
    try:
        # The last newline makes an error on the last line name that line.
        return tomllib.loads(text + "\n")
    except tomllib.TOMLDecodeError as error:
        from cltree.core.look_alikes import hint

        line = str(error).rpartition("(at line ")[2].partition(",")[0]
        cause = hint(text, int(line), int(line)) if line.isdigit() else ""
        raise ValueError(f"not valid TOML: {error}{cause}") from None
    except RecursionError:
        raise ValueError("not valid TOML: nested too deeply") from None


def broken(path: str, cause: object) -> CltreeError:
    return CltreeError(printable(f"{path}: {cause}"))


def unknown(what: str, name: str, known: Iterable[str]) -> ValueError:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), list(known), n=1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return ValueError(f"unknown {what}: {show(name)}; {hint}")


def show(value: object) -> str:
    """Write a value briefly, much as TOML does."""
    if isinstance(value, bool):
        return str(value).lower()
    text = printable(f'"{value}"' if isinstance(value, str) else str(value))
    return text if len(text) <= 60 else text[:59] + "…"


def _read(path: str) -> bytes:
    status = os.stat(path)
    if stat.S_ISFIFO(status.st_mode):  # Opening one would wait for a writer.
        raise ValueError("is a pipe, not a file")
    is_device = stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode)
    if is_device and not os.path.samefile(path, os.devnull):  # A terminal would wait too.
        raise ValueError("is a device, not a file")
    with open(path, "rb") as file:
        data = file.read(SIZE_LIMIT_BYTES + 1)
    if len(data) > SIZE_LIMIT_BYTES:
        raise ValueError("is over 1 MB, too large to be a settings file")
    return data


def _decode(data: bytes) -> str:
    try:
        text = decode_unicode(data)
    except UnicodeDecodeError as error:
        raise ValueError(f"{not_utf_8(error)}; save the file as UTF-8") from None
    if "\0" in text:
        raise ValueError("holds NUL bytes; save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _check_key_lengths(text: str) -> None:
    """tomllib needs time and memory by the square of a key's parts."""
    import re

    if text.count(".") < KEY_LIMIT_PARTS:
        return
    bare = re.sub(_STRING_OR_COMMENT, lambda found: "_" + "\n" * found[0].count("\n"), text)
    if key := re.search(rf"(?:\.[\w \t-]++){{{KEY_LIMIT_PARTS}}}", bare):
        line = bare.count("\n", 0, key.start()) + 1
        raise ValueError(f"line {line} has a key of more than {KEY_LIMIT_PARTS} dotted parts")


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"version must be {FORMAT_VERSION}, not {show(version)}")
    if version > FORMAT_VERSION:
        raise ValueError(f"version {version} needs a newer cltree; this one reads {FORMAT_VERSION}")
