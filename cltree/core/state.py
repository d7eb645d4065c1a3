"""Where cltree keeps its state. Hooks import this module, so it must stay quick to load."""

import os
import time

LOG_LIMIT_BYTES = 1_000_000
ENTRY_LIMIT_CHARACTERS = 20_000
_NAME_LIMIT = 40


def state_dir() -> str:
    """The absolute path of the state folder, which may not exist yet."""
    if chosen := os.environ.get("CLTREE_STATE_DIR"):
        return os.path.abspath(chosen)
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):  # The XDG specification says to ignore a relative one.
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "cltree")


def landings_folder() -> str:
    """It exists only while a landing is moving a branch, or after one was killed."""
    return os.path.join(state_dir(), "landings")


def log_path() -> str:
    return os.path.join(state_dir(), "cltree.log")


def log(message: str) -> None:
    """Append an entry to the log, if that can be done. A full log replaces the previous one."""
    if len(message) > ENTRY_LIMIT_CHARACTERS:  # A traceback names its cause at the end.
        half = ENTRY_LIMIT_CHARACTERS // 2
        message = f"{message[:half]}\n[...]\n{message[-half:]}"
    body = message.rstrip("\n").replace("\n", "\n  ")
    entry = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} [{os.getpid()}] {body}\n"
    try:
        path = log_path()
        make_private(os.path.dirname(path))
        # One appending write keeps the entries of several processes whole.
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        try:
            os.write(descriptor, entry.encode(errors="backslashreplace"))
        finally:
            os.close(descriptor)
        if os.path.getsize(path) > LOG_LIMIT_BYTES:
            os.replace(path, path + ".1")
    except OSError:
        pass


def folder_name(path: str, key: str) -> str:
    """A name that a person can recognise, and a key that tells namesakes apart."""
    name = os.path.basename(path)[:_NAME_LIMIT]
    return f"{''.join(each if each.isascii() and each.isalnum() else '_' for each in name)}-{key}"


def stable_hash(text: str) -> int:
    """128-bit FNV-1a, because importing hashlib loads OpenSSL."""
    value = 0x6C62272E07BB014262B821756295C58D
    for byte in os.fsencode(text):
        value = (value ^ byte) * 0x1000000000000000000013B % (1 << 128)
    return value


def make_private(folder: str) -> None:
    # os.makedirs gives its mode to the last folder only.
    if os.path.isdir(folder):
        return
    parent = os.path.dirname(folder)
    if parent != folder:
        make_private(parent)
    os.makedirs(folder, mode=0o700, exist_ok=True)
