"""``cltree context promote``: copy part of a project into a fragment of the user's library."""

from __future__ import annotations

import argparse
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from cltree.context.commands.candidate import (
    TYPES,
    Candidate,
    Content,
    read_candidate,
    read_folder,
    slug,
)
from cltree.context.library.catalogue import Library, load_fragment, user_library
from cltree.context.render.renderer import check_renders
from cltree.context.yaml_file import dump_yaml, load_yaml
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.wording import printable

JSON_VERSION = 1
_DEFINITION = "fragment.yaml"
_WAIT_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="PATH", help="a hook script, skill, command, rule or text")
    add("--fragment", type=_name, metavar="ID", help="new or existing (default: the name)")
    add("--name", type=_name, help="the capability's name (default: from PATH)")
    add("--type", choices=TYPES, help="default: from PATH")
    add("--event", help="when a hook runs (default: as it is registered)")
    add("--region", metavar="ID", help="take this managed region, not your own text")
    add("--description", help="the fragment's description")
    add("--dry-run", action="store_true", help="say what would be done and write nothing")


def run(root: Path, options: argparse.Namespace) -> int:
    candidate = read_candidate(root, options)
    id = options.fragment or candidate.name
    if options.dry_run:
        return _promote(root, options, candidate, id)
    settings = user_library().parent
    settings.mkdir(parents=True, exist_ok=True)
    # Each promotion builds on the definition that the one before it left.
    with Lock(settings, timeout=_WAIT_SECONDS, busy="another promotion is under way; try again"):
        return _promote(root, options, candidate, id)


def _promote(root: Path, options: argparse.Namespace, candidate: Candidate, id: str) -> int:
    folder = user_library() / "fragments" / id
    definition, present, files = _starting_point(root, id, folder)
    definition["version"] += 1
    if options.description or not definition.get("description"):
        definition["description"] = options.description or f"{candidate.name}, from {root.name}."

    # Earlier versions' sources are never overwritten, and the definition is written last.
    home = f"v{definition['version']}"
    while os.path.lexists(folder / home) or any(path.startswith(f"{home}/") for path in files):
        home += "-new"
    files |= {f"{home}/{path}": content for path, content in candidate.files.items()}
    _put_capability(definition, candidate, f"{home}/{candidate.source}")
    files[_DEFINITION] = Content(dump_yaml(definition).encode())
    _check(id, present | files, folder)
    for path, content in {} if options.dry_run else files.items():
        write_atomically(folder / path, content.data, mode=0o755 if content.is_program else None)

    version = definition["version"]
    notes = [f"{path} {why}, and is left out" for path, why in candidate.left_out]
    if (own := root / ".cltree/library/fragments" / id).is_dir():
        notes.append(f"in this project, {own} is used instead")
    if options.json:
        report = {"fragment": id, "fragment_version": version, "folder": str(folder)}
        report |= {"type": candidate.type, "name": candidate.name, "applied": not options.dry_run}
        print(json.dumps({"version": JSON_VERSION, "root": str(root), **report, "notes": notes}))
        return 0
    verb = "Would add" if options.dry_run else "Added"
    print(printable(f"{verb} the {candidate.type} {candidate.name} to {id}@{version} in {folder}"))
    for note in notes:
        print(f"Note: {printable(note)}")
    print(f"To install it in a project: cltree context init --fragments {id}")
    return 0


def _name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text.lower()):
        raise argparse.ArgumentTypeError(f"use letters, digits and hyphens, as in {slug(text)!r}")
    return text.lower()


def _starting_point(
    root: Path, id: str, folder: Path
) -> tuple[Any, dict[str, Content], dict[str, Content]]:
    """The definition so far, the files that the user's library has, and those it must be given."""
    library = Library(root)
    if id not in library.ids():
        return {"id": id, "version": 0, "description": "", "capabilities": []}, {}, {}
    latest = library.latest(id)
    is_own = (folder / _DEFINITION).is_file()
    origin = folder if is_own else latest.folder
    definition, files = load_yaml(origin / _DEFINITION), read_folder(origin)
    version = max(latest.version, load_fragment(origin).version)
    _lower_keys(definition)
    definition["version"] = version
    if is_own:
        return definition, files, {}
    del files[_DEFINITION]
    for path, content in files.items():
        if os.path.lexists(folder / path) and (folder / path).read_bytes() != content.data:
            raise CltreeError(f"{folder / path} is in the way of a copy of {id}: move it")
    return definition, {}, files


def _lower_keys(mapping: Any) -> None:
    for key in [key for key in mapping if key != str(key).lower()]:
        mapping[str(key).lower()] = mapping.pop(key)


def _put_capability(definition: Any, candidate: Candidate, source: str) -> None:
    """Replace the capability of this type and name, or add one."""
    label = "region" if candidate.type == "project_memory" else "name"
    new = {"type": candidate.type, "source": source, label: candidate.name, "verbatim": True}
    if candidate.event:
        new["event"] = candidate.event
    capabilities = definition["capabilities"] = definition.get("capabilities") or []
    for old in capabilities:
        _lower_keys(old)
        unnamed = definition["id"] if label == "region" else slug(Path(old["source"]).stem)
        known_as = str(old.get(label) or unnamed)
        if (str(old["type"]).lower(), known_as.lower()) == (candidate.type, candidate.name):
            old.update(new)
            return
    capabilities.append(new)


def _check(id: str, files: dict[str, Content], folder: Path) -> None:
    """Load the new version from a scratch copy, so that a bad one never reaches the library."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, id).resolve()
        for path, content in files.items():
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(content.data)
        try:
            check_renders(load_fragment(copy))
        except CltreeError as error:
            cause = str(error).replace(str(copy), str(folder))
            raise CltreeError(f"nothing was promoted, as the result is invalid: {cause}") from None
