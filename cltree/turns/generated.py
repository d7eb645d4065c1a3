"""Which ignored files are caches or build output. They are nobody's work."""

from __future__ import annotations

import os

_FOLDERS = frozenset(
    {"node_modules", "bower_components", ".next", ".nuxt", ".svelte-kit", ".turbo", ".angular"}
    | {"__pycache__", ".venv", "venv", ".tox", ".nox", ".eggs", ".hypothesis", "htmlcov"}
    | {"build", "dist", "target", "obj", "_build", ".build", ".gradle", "CMakeFiles", "Pods"}
    | {"coverage", ".nyc_output", ".cache", ".terraform", ".dart_tool", ".stack-work", ".vite"}
)
_FOLDER_ENDINGS = ("_cache", "-cache", ".egg-info", ".dSYM")
_FOLDER_TAGS = ("CACHEDIR.TAG", "pyvenv.cfg")
_FILE_ENDINGS = (
    *(".pyc", ".pyo", ".o", ".obj", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".d", ".gcda"),
    *(".tsbuildinfo", ".eslintcache", ".coverage", ".DS_Store", ".swp", ".swo", ".pid", ".lock"),
    *("-shm", "-journal", "a.out"),
)
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def is_generated_folder(whole: str) -> bool:
    """For an ignored one. Otherwise a name such as build says nothing."""
    return os.path.basename(whole.rstrip("/")) in _FOLDERS or is_cache(whole)


def is_cache(folder: str) -> bool:
    return folder.rstrip("/").endswith(_FOLDER_ENDINGS) or any(
        os.access(os.path.join(folder, tag), os.F_OK) for tag in _FOLDER_TAGS
    )


def has_generated_name(path: str) -> bool:
    return path.endswith(_FILE_ENDINGS)


def is_compiled_program(whole: str) -> bool:
    try:
        with open(os.open(whole, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            return file.read(4) in _PROGRAMS
    except OSError:
        return False
