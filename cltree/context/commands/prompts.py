"""Questions for a person at a terminal. Ctrl-C raises KeyboardInterrupt."""

from __future__ import annotations

import argparse
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cltree.core.wording import printable

if TYPE_CHECKING:
    from questionary import Question

_MARGIN, _LEAST_LABEL_WIDTH = 6, 40


def can_ask() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def confirm(question: str, default: bool = False) -> bool:
    import questionary  # Slow to import, and scripts never need it.

    # Waiting for Enter keeps a "y" and its Enter from answering two questions.
    return bool(_answer(questionary.confirm(printable(question), default, auto_enter=False)))


def choose(question: str, options: Sequence[str], default: str) -> str:
    import questionary

    choices = [questionary.Choice(printable(option), option) for option in options]
    return str(_answer(questionary.select(printable(question), choices, default)))


def choose_many(question: str, labels: Mapping[str, str], checked: Collection[str]) -> list[str]:
    """The keys of the labels that were ticked."""
    import questionary

    room = max(shutil.get_terminal_size().columns - _MARGIN, _LEAST_LABEL_WIDTH)
    choices = [
        questionary.Choice(
            textwrap.shorten(printable(label), room, placeholder=" …"), key, checked=key in checked
        )
        for key, label in labels.items()
    ]
    keys = "(Space ticks, Enter goes on)"
    return list(_answer(questionary.checkbox(printable(question), choices, instruction=keys)))


def ask_text(question: str, default: str) -> str:
    import questionary

    return str(_answer(questionary.text(printable(question), default)))


def may_write_executables(paths: Iterable[str], options: argparse.Namespace) -> bool:
    """Only the flag, or a yes to this very question, allows it."""
    if options.allow_exec_adapters:
        return True
    listed = sorted(set(paths))
    if not listed or not can_ask() or options.json or getattr(options, "yes", False):
        return False
    print("Hooks, skills and commands can run code on this machine:")
    for path in listed:
        print(f"  {printable(path)}")
    return confirm("Write them?")


def _answer(question: Question) -> Any:
    try:
        return question.unsafe_ask()
    except EOFError:
        raise KeyboardInterrupt from None
