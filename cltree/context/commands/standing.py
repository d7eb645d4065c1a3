"""How a project stands against its libraries, for `update` and `status`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

from cltree.context.install.manifest import load_manifest
from cltree.context.install.plan import Choice, InstallPlan, make_plan
from cltree.context.library.agentfile import load_agentfile
from cltree.context.library.catalogue import Library
from cltree.context.library.rulebook import suggestions
from cltree.context.render.knowledge import add_facts
from cltree.context.render.project_docs import doc_files
from cltree.context.render.renderer import render
from cltree.core.errors import CltreeError
from cltree.core.wording import printable


class Review:
    def __init__(self, root: Path) -> None:
        agentfile = load_agentfile(root)
        if agentfile is None:
            raise CltreeError(f"no agentfile.yaml in {root}; run cltree context init")
        self._root, self.agentfile = root, agentfile
        manifest, library = load_manifest(root), Library(root)
        self.rendering = render(root, agentfile, library)
        add_facts(root, self.rendering)
        self.installed: dict[str, int] = {}
        for record in manifest.records if manifest else ():
            newest = max(record.fragment_version, self.installed.get(record.fragment_id, 0))
            self.installed[record.fragment_id] = newest
        self.new_versions = {
            name: version
            for name, version in self.rendering.versions.items()
            if self.installed.get(name, version) != version
        }
        settled = {*self.rendering.versions, *agentfile.fragment_ids()}
        settled |= {declined.id for declined in agentfile.spec.declined}
        self.suggestions = [s for s in suggestions(root, library) if s.id not in settled]
        agentfile.note_versions(self.rendering.versions)

    def plan(
        self,
        *,
        allow_exec: bool,
        choices: Mapping[str, Choice],
        docs: argparse.Namespace | None = None,
    ) -> InstallPlan:
        extra = {self.agentfile.path.name: self.agentfile.dump()}
        if docs:
            name = self.agentfile.spec.project.name or self._root.name
            extra |= doc_files(self._root, name, self.rendering, docs, has_graph=False)
        return make_plan(
            self._root, self.rendering, allow_exec=allow_exec, extra_files=extra, choices=choices
        )

    def announcements(self) -> list[str]:
        lines = [
            f"New version: {name} {self.installed[name]} -> {version}"
            for name, version in self.new_versions.items()
        ]
        lines += [f"Suggested: {s.id} ({s.reason})" for s in self.suggestions]
        if self.suggestions:
            lines.append(f"List each under fragments or declined in {self.agentfile.path.name}.")
        return [printable(line) for line in lines]

    def as_data(self) -> dict[str, object]:
        return {
            "new_versions": [
                {"id": name, "installed": self.installed[name], "available": version}
                for name, version in self.new_versions.items()
            ],
            "suggestions": [{"id": s.id, "reason": s.reason} for s in self.suggestions],
        }
