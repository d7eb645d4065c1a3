"""Finds the file that a TypeScript import names, and parses each file once."""

from __future__ import annotations

import posixpath
from functools import cached_property, partial
from typing import Any

from cltree.context.facts.scope import ScopeFiles, as_prefix
from cltree.context.facts.script import (
    EXTENSIONS,
    Script,
    parts,
)
from cltree.context.facts.script_values import Code, setting, text_of, texts_of


class ScriptModules:
    """A subclass evaluates code, which reading tsconfig.json takes."""

    def __init__(self, scope: ScopeFiles) -> None:
        self._scope = scope
        self.paths = scope.paths(*EXTENSIONS, vendored=True)
        self._parsed: dict[str, Script | None] = {}
        self._aliases: dict[str, list[tuple[str, str]]] = {}

    def value(self, code: Code) -> Any:
        raise NotImplementedError

    def load(self, path: str) -> Script | None:
        if path not in self._parsed:
            self._parsed[path] = self._scope.parse(path, partial(Script, path))
        return self._parsed[path]

    def is_loaded(self, path: str) -> bool:
        return path in self._parsed

    def passed_on(self, script: Script) -> list[Script | None]:
        """The modules of each ``export *``."""
        return [self.module(script, it[1:]) for it in script.exports if it.startswith("*")]

    def module(self, importer: Script, specifier: str) -> Script | None:
        folder = posixpath.dirname(importer.path)
        stems = [posixpath.join(folder, specifier)] if specifier.startswith(".") else []
        for pattern, target in [] if stems else self._aliases_in(folder):
            start, star, _ = pattern.partition("*")
            if specifier.startswith(start) if star else specifier == pattern:
                stems.append(target.replace("*", specifier[len(start) :]))
        for stem in map(posixpath.normpath, stems):
            starts = (stem.removesuffix(".js"), as_prefix(stem) + "index")
            for path in (stem, *(f"{start}.{it}" for start in starts for it in EXTENSIONS)):
                if path in self._files:
                    return self.load(path)
        return None

    @cached_property
    def _files(self) -> set[str]:
        return {*self.paths, *self._scope.paths("json")}

    def _aliases_in(self, folder: str) -> list[tuple[str, str]]:
        """From the nearest tsconfig.json: each pattern of `paths` with a target, then `baseUrl`."""
        if folder not in self._aliases:
            path = as_prefix(folder) + "tsconfig.json"
            if path in self._files:
                self._aliases[folder] = self._read_aliases(path, 5)
            else:
                self._aliases[folder] = (
                    self._aliases_in(posixpath.dirname(folder)) if folder else []
                )
        return self._aliases[folder]

    def _read_aliases(self, path: str, levels: int) -> list[tuple[str, str]]:
        # It is JSON with comments and trailing commas, which is a TypeScript expression.
        script = self._scope.parse(path, lambda text: Script(path, f"({text}\n)"))
        config = script and self.value(Code(script, parts(parts(script.root)[0])[0]))
        options, folder = setting(config, "compilerOptions"), posixpath.dirname(path)
        base, paths = setting(options, "baseUrl"), setting(options, "paths")
        root = posixpath.join(folder, text_of(base))
        aliases = [
            (pattern, posixpath.join(root, target))
            for pattern, targets in (paths.items() if isinstance(paths, dict) else ())
            for target in texts_of(targets)
        ]
        aliases.sort(key=lambda alias: -len(alias[0]))
        parent = posixpath.normpath(posixpath.join(folder, text_of(setting(config, "extends"))))
        if levels and parent in self._files and paths is None:
            aliases += self._read_aliases(parent, levels - 1)
        return aliases + [("*", posixpath.join(root, "*"))] * (base is not None)
