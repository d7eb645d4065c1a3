"""An icon for each type of file.

Each is a single code point that Unicode 9 already made two cells wide, so no terminal disputes
its width and none needs a special font.
"""

from __future__ import annotations

FOLDER = "📁"
OPEN_FOLDER = "📂"
LINK = "🔗"
PLAIN = "📄"

_EXTENSIONS = {
    "🐍": "py pyi pyx",
    "📓": "ipynb",
    "📜": "js mjs cjs jsx lua pl php",
    "🔷": "ts tsx mts cts",
    "🦀": "rs",
    "🐹": "go",
    "💎": "rb erb gemspec",
    "☕": "java kt kts scala groovy gradle clj",
    "🔩": "c h cc cpp cxx hpp m mm cs zig s asm",
    "🐦": "swift dart",
    "🔮": "hs ml ex exs erl elm lisp el jl r",
    "🐚": "sh bash zsh fish ps1 bat",
    "🌐": "html htm vue svelte astro xml",
    "🎨": "css scss sass less tcss",
    "📝": "md mdx markdown rst adoc tex org",
    "🔧": "toml yaml yml ini cfg conf properties tf nix gitignore gitattributes editorconfig",
    "📋": "json jsonl jsonc proto graphql",
    "📊": "csv tsv parquet xls xlsx",
    "💾": "sql db sqlite sqlite3",
    "📷": "png jpg jpeg gif svg webp ico bmp avif",
    "🎵": "mp3 wav flac ogg m4a",
    "🎬": "mp4 mov mkv webm avi",
    "📕": "pdf epub doc docx",
    "📦": "zip tar gz tgz bz2 xz zst 7z whl jar deb rpm",
    "🔒": "lock sum",
    "🔑": "env pem key crt p12",
    "🔨": "mk cmake bazel bzl",
}
_NAMES = {
    "🔨": "makefile justfile cmakelists.txt",
    "🐳": "dockerfile containerfile compose.yaml docker-compose.yml .dockerignore",
    "📖": "readme readme.md readme.rst readme.txt",
    "🔖": "license licence license.md license.txt copying",
    "🔒": "package-lock.json pnpm-lock.yaml",
    "🤖": "claude.md agents.md",
}
_BY_EXTENSION = {key: icon for icon, keys in _EXTENSIONS.items() for key in keys.split()}
_BY_NAME = {key: icon for icon, keys in _NAMES.items() for key in keys.split()}

ALL = frozenset({FOLDER, OPEN_FOLDER, LINK, PLAIN, *_EXTENSIONS, *_NAMES})


def file_icon(name: str) -> str:
    name = name.lower()
    _, dot, extension = name.rpartition(".")
    return _BY_NAME.get(name) or _BY_EXTENSION.get(extension if dot else "", PLAIN)
