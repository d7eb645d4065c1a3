"""The members of a uv workspace, and which of them depend on which."""

from __future__ import annotations

import posixpath
from typing import Any

from cltree.context.facts.documents import names_at, text_at
from cltree.context.facts.scope import Facts, ScopeFiles, as_prefix, fact
from cltree.context.library.survey import fits, python_name
from cltree.settings.file import parse_toml


def extract(scope: ScopeFiles) -> Facts:
    manifests = {
        posixpath.dirname(path) or ".": path
        for path in scope.paths("toml")
        if posixpath.basename(path) == "pyproject.toml"
    }
    projects: dict[str, Any] = {}
    # Outermost first: a project inside another counts only if that one lists it.
    for folder in sorted(manifests, key=lambda folder: len(as_prefix(folder))):
        outer = [it for it in projects if as_prefix(folder).startswith(as_prefix(it))]
        is_listed = any(_lists(projects[it], posixpath.relpath(folder, it)) for it in outer)
        if is_listed or not (outer or scope.is_aside(manifests[folder])):
            projects[folder] = scope.parse(manifests[folder], parse_toml)
    names = {folder: text_at(project, "project", "name") for folder, project in projects.items()}
    by_key = {python_name(name): name for name in names.values() if name}
    members = []
    for folder, project in sorted(projects.items()):
        required = map(python_name, names_at(project, "project", "dependencies"))
        member = fact(
            name=names[folder],
            path=folder,
            python=text_at(project, "project", "requires-python"),
            depends_on=sorted({by_key[key] for key in required if key in by_key}),
            scripts=names_at(project, "project", "scripts"),
            source=manifests[folder],
        )
        members += [member] if names[folder] else []
    return {"members": members}


def _lists(project: Any, folder: str) -> bool:
    def matches(key: str) -> bool:
        globs = names_at(project, "tool", "uv", "workspace", key)
        return any(fits(folder.split("/"), posixpath.normpath(it).split("/")) for it in globs)

    return matches("members") and not matches("exclude")
