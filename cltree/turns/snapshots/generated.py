"""Which ignored files are caches or build output. They are nobody's work."""

from __future__ import annotations

import os

_CACHES = frozenset(
    {"node_modules", "bower_components", ".next", ".nuxt", ".svelte-kit", ".turbo", ".angular"}
    | {"__pycache__", ".venv", ".tox", ".nox", ".eggs", ".hypothesis", ".gradle", "CMakeFiles"}
    | {".nyc_output", ".cache", ".terraform", ".dart_tool", ".stack-work", ".vite", "htmlcov"}
)
# These say so only where a pattern names them. Inside a folder of data they could hold anything.
_OUTPUTS = frozenset(
    {"build", "dist", "target", "obj", "out", "_build", ".build", "Pods", "venv", "_site"}
    | {"coverage", "test-results", "playwright-report", "storybook-static", ".output"}
)
_FOLDER_TAGS = ("CACHEDIR.TAG", "pyvenv.cfg")
_ENDINGS = (
    *(".pyc", ".pyo", ".o", ".so", ".dylib", ".dll", ".exe", ".class", ".gcda", ".wasm", "a.out"),
    *(".tsbuildinfo", ".eslintcache", ".coverage", "coverage.xml", "junit.xml", "lcov.info"),
    *(".DS_Store", ".swp", ".swo", ".pid", ".log", "-shm", "-wal", "-journal", ".map", ".d.ts"),
)
_BUNDLE_FOLDERS = frozenset({"lib", "esm", "cjs", "public", "static", "assets", "www", "site"})
_BUNDLE_ENDINGS = (".js", ".mjs", ".cjs", ".css", ".html")
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def is_generated(prefix: str, path: str, top: str) -> bool:
    """`top` is what a pattern names: the path itself, or a folder around it."""
    name, outer = (each.rstrip("/").rpartition("/")[2] for each in (path, top))
    if path.endswith("/"):
        return (path == top and name in _OUTPUTS) or is_cache(prefix + path)
    return name.endswith(_ENDINGS) or (outer in _BUNDLE_FOLDERS and name.endswith(_BUNDLE_ENDINGS))


def is_cache(folder: str) -> bool:
    name = folder.rstrip("/").rpartition("/")[2]
    return (
        name in _CACHES
        or name.endswith((".egg-info", ".dSYM"))
        or (name.startswith(".") and name.endswith("cache"))
        or any(os.access(os.path.join(folder, tag), os.F_OK) for tag in _FOLDER_TAGS)
    )


def is_compiled_program(whole: str) -> bool:
    try:
        with open(os.open(whole, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            return file.read(4) in _PROGRAMS
    except OSError:
        return False
