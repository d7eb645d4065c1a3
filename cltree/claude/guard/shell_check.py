"""The guard for a shell command, which goes by what it visibly writes."""

from __future__ import annotations

import os
from itertools import islice

from cltree.claude.guard.checks import Verdict, check_protection, inspect
from cltree.claude.guard.policy import Policy
from cltree.claude.shell.model import Effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_SEARCHED, _MOST_INSIDE = 3, 50_000
_PACKAGES = (".git", "node_modules", ".venv", "venv", "__pycache__")


def check_command(root: str, effects: Effects) -> Verdict:
    verdict, policy = Verdict(), Policy(root)
    if policy.mode == "off":
        return verdict
    for index, path in enumerate(_paths(policy, effects)):
        # A search for links may cross the whole project, and a glob can name thousands of files.
        protection = policy.protection(path, searches=index < _MOST_SEARCHED)
        verdict.doubts += protection.doubts
        verdict.warnings = protection.warnings
        if protection.pattern:
            verdict.refusal = check_protection(inspect(root, path, protection.pattern))
            break
    return verdict


def _paths(policy: Policy, effects: Effects) -> Iterator[str]:
    for path, endings in effects.writes:
        if not os.path.isdir(path):
            yield path
        # A formatter or a checkout over the whole project must stay possible.
        elif path != policy.root and not os.path.lexists(os.path.join(path, ".git")):
            files = islice(_files_in(path), _MOST_INSIDE)
            wanted = (file for file in files if not endings or file.endswith(tuple(endings)))
            yield from policy.guarded_among(path, wanted)


def _files_in(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        if os.path.basename(folder) in _PACKAGES:  # Names such as .env mean nothing in there.
            files += folders
            folders.clear()
        yield from (os.path.join(folder, name) for name in files)
