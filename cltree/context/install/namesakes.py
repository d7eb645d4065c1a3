"""The user's skills and commands that a fragment's would replace or hide."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from itertools import count
from pathlib import Path

from cltree.context.ignored import rules_to_keep_ignored, with_rules
from cltree.context.install.manifest import load_manifest
from cltree.context.library.front_matter import with_name
from cltree.context.meaning import is_same
from cltree.context.paths import MANIFEST, PENDING, read_file, real_name
from cltree.context.render.outputs import File, Rendering
from cltree.context.text import from_utf8, to_utf8

_SKILL = re.compile(r"(\.\w+/skills)/([^/]+)/SKILL\.md")
_COMMANDS = ".claude/commands"


def find_namesakes(root: Path, rendering: Rendering) -> tuple[dict[str, str], dict[str, bytes]]:
    """Where each moves to, and the files to write, such as a SKILL.md with its new name in it."""
    manifests = filter(None, (load_manifest(root, path) for path in (MANIFEST, PENDING)))
    managed = {record.path for manifest in manifests for record in manifest.records}
    renames: dict[str, str] = {}
    skills: dict[str, dict[str, str]] = defaultdict(dict)
    for output in rendering.outputs:
        match = _SKILL.fullmatch(output.path)
        if not (match and isinstance(output, File)) or output.path in managed:
            continue
        folder, name = match.groups()
        found = read_file(root, output.path)
        if found and not is_same(output.path, from_utf8(found[0]), from_utf8(output.data)):
            skills[name][folder] = from_utf8(found[0])
        if folder == ".claude/skills" and (root / _COMMANDS / f"{name}.md").is_file():
            new_name = _free_name(root, [_COMMANDS], name, ".md")
            renames[f"{_COMMANDS}/{name}.md"] = f"{_COMMANDS}/{new_name}.md"

    files: dict[str, bytes] = {}
    for name, copies in skills.items():
        places = [root / folder / name for folder in copies]
        if any(place.is_symlink() or (place / "SKILL.md").is_symlink() for place in places):
            continue  # A move could break the link, so the plan keeps the user's where it is.
        new_name = _free_name(root, list(copies), name, "")
        for folder, text in copies.items():
            renames[f"{folder}/{name}"] = f"{folder}/{new_name}"
            files[f"{folder}/{new_name}/SKILL.md"] = to_utf8(with_name(text, new_name))
    return renames, files | _ignore_files(root, renames)


def _ignore_files(root: Path, renames: dict[str, str]) -> dict[str, bytes]:
    """What git ignores must stay ignored under its new name."""
    moves: dict[str, dict[str, str]] = defaultdict(dict)
    for old_name, new_name in renames.items():
        old, new = real_name(root, old_name), real_name(root, new_name)
        inner = [f"/{file.relative_to(root / old)}" for file in (root / old).rglob("*")]
        moves[os.path.dirname(new)] |= {old + rest: new + rest for rest in inner or [""]}
    files = {}
    for folder, copies in moves.items():
        if rules := rules_to_keep_ignored(root, copies, folder):
            found = read_file(root, path := f"{folder}/.gitignore")
            files[path] = to_utf8(with_rules(from_utf8(found[0]) if found else "", rules))
    return files


def _free_name(root: Path, folders: list[str], name: str, suffix: str) -> str:
    names = (f"project-{name}" + f"-{number}" * (number > 1) for number in count(1))
    return next(
        n for n in names if not any(os.path.lexists(root / f / (n + suffix)) for f in folders)
    )
