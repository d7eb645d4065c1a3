"""Which fragments each scope gets, in order. Every dependency fault is found here."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import permutations

from cltree.context.library.agentfile import ROOT_SCOPE, Spec, Wanted
from cltree.context.library.catalogue import BASE, Fragment, Library
from cltree.core.errors import CltreeError
from cltree.settings.file import unknown


@dataclass(frozen=True)
class Chosen:
    fragment: Fragment
    scope: str
    params: dict[str, str]


@dataclass
class Resolution:
    chosen: list[Chosen] = field(default_factory=list)
    held: dict[str, int] = field(default_factory=dict)
    parents: dict[str, str | None] = field(default_factory=dict)
    """Each scope with the one that it extends."""


def resolve(spec: Spec, library: Library) -> Resolution:
    resolution = Resolution(parents={ROOT_SCOPE: None})
    wanted = {ROOT_SCOPE: {each.id: each for each in (Wanted(id=BASE), *spec.fragments)}}
    for scope in sorted(spec.project.scopes, key=lambda each: len(each.path)):
        wanted.setdefault(scope.path, {}).update({each.id: each for each in scope.fragments})
        if scope.path != ROOT_SCOPE:
            resolution.parents[scope.path] = scope.extends
    visible: dict[str | None, dict[str, Fragment]] = {}
    for path, parent in resolution.parents.items():
        # The base is the whole project's, so even a scope that extends nothing has it.
        around = visible.get(ROOT_SCOPE, {})
        inherited = visible.get(parent) or {name: around[name] for name in around if name == BASE}
        resolver = _ScopeResolver(library, resolution, path, wanted[path], inherited)
        for name in wanted[path]:
            resolver.add(name, [])
        visible[path] = inherited | resolver.added
        _check_conflicts(visible[path], resolution.held)
    return resolution


class _ScopeResolver:
    def __init__(
        self,
        library: Library,
        resolution: Resolution,
        scope: str,
        wanted: dict[str, Wanted],
        inherited: dict[str, Fragment],
    ) -> None:
        self._library, self._resolution, self._scope = library, resolution, scope
        self._wanted, self._inherited = wanted, inherited
        self.added: dict[str, Fragment] = {}

    def add(self, name: str, chain: list[str]) -> int:
        """Add a fragment after its requirements, and return its version."""
        if name in chain:
            cycle = " -> ".join([*chain[chain.index(name) :], name])
            raise CltreeError(f"fragments require each other in a cycle: {cycle}")
        if known := self.added.get(name) or (
            name not in self._wanted and self._inherited.get(name)
        ):
            return known.version
        wanted = self._wanted.get(name) or Wanted(id=name)
        if wanted.pinned and wanted.version:
            if not (fragment := self._library.at_version(name, wanted.version)):
                self._resolution.held[name] = wanted.version
                return wanted.version
        elif chain and name not in self._library.ids():
            raise CltreeError(f"{chain[-1]} requires the fragment {name}, which is missing")
        else:
            fragment = self._library.latest(name)
        if fragment.version < (wanted.version or 1):
            raise CltreeError(
                f"the agentfile has {name} at version {wanted.version}, but the library has only"
                f" {fragment.version}; update the library, or lower or pin the version"
            )
        for requirement in fragment.requires:
            if (version := self.add(requirement.id, [*chain, name])) < requirement.min_version:
                is_pinned = requirement.id in self._wanted and self._wanted[requirement.id].pinned
                cause = "it is pinned to" if is_pinned else "the library has"
                raise CltreeError(
                    f"{name} requires {requirement.id} at version {requirement.min_version}"
                    f" or later, but {cause} version {version}"
                )
        self.added[name] = fragment
        self._resolution.chosen.append(Chosen(fragment, self._scope, _params(fragment, wanted)))
        return fragment.version


def _params(fragment: Fragment, wanted: Wanted) -> dict[str, str]:
    for name in wanted.params.keys() - fragment.params.keys():
        if not fragment.params:
            raise CltreeError(f"{fragment.id} takes no parameters, but is given {name}")
        raise CltreeError(str(unknown(f"parameter of {fragment.id}", name, fragment.params)))
    values = {}
    for name, param in fragment.params.items():
        if (value := wanted.params.get(name, param.default)) is None:
            raise CltreeError(f"{fragment.id} needs the parameter {name} in the agentfile")
        values[name] = value
    return values


def _check_conflicts(fragments: dict[str, Fragment], held: dict[str, int]) -> None:
    for fragment in fragments.values():
        for other in fragment.conflicts:
            if other != fragment.id and (other in fragments or other in held):
                raise CltreeError(f"the fragment {fragment.id} conflicts with {other}; drop one")
    for first, second in permutations(fragments.values(), 2):
        for path in sorted({*first.owns} & {*second.owns}):
            raise CltreeError(f"the fragments {first.id} and {second.id} both own {path}")
