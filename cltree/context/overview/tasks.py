"""What a command is for, judged by the name that the project gave it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SET_UP, BUILD, TEST, LINT, RUN = ROLES = ("Set up", "Build", "Test", "Lint", "Run")
_FIRST_WORDS = {
    SET_UP: "setup bootstrap",
    BUILD: "build compile",
    TEST: "test tests spec e2e unit phpunit",
    LINT: "lint check typecheck typing types tsc format fmt style vet mypy clippy eslint phpstan",
    RUN: "dev start serve run",
}
_ROLE_OF = {word: role for role, words in _FIRST_WORDS.items() for word in words.split()}
# A shell takes such a name as it is, and no program takes it for an option.
PLAIN_NAME = re.compile(r"\w[\w:.-]{0,60}", re.ASCII)


class Command(NamedTuple):
    role: str
    line: str


def declared(runner: str, names: Iterable[str]) -> Iterator[Command]:
    """`test` comes before `test:watch`. What a task runs is never copied: it may hold a secret."""
    plain = [name for name in names if PLAIN_NAME.fullmatch(name)]
    for name in sorted(plain, key=lambda name: name.lower() not in _ROLE_OF):
        word = re.split("[:_-]", name.lower().replace("type-check", "typecheck"))[0]
        if role := _ROLE_OF.get(word):
            yield Command(role, f"{runner}{name}")
