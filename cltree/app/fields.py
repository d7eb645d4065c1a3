"""Modes in which the user types a line of text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from cltree.app.modes import Handler, Mode, ModeStack


def field_mode(
    on_change: Callable[[str], object],
    actions: Mapping[str, Handler],
    *,
    hints: Sequence[tuple[str, str]] = (),
    on_leave: Handler | None = None,
    prompt: Callable[[str], str] | None = None,
    in_tree: bool = False,
) -> Mode:
    """A mode that edits one line of text, and reports each new value."""
    value = ""

    def change(text: str) -> None:
        nonlocal value
        value = text
        on_change(value)

    def erase_word() -> None:
        kept = value.rstrip(" /")
        change(kept[: max(kept.rfind(" "), kept.rfind("/")) + 1])

    return Mode(
        "field",
        {
            "erase": lambda: change(value[:-1]),
            "erase_word": erase_word,
            "erase_all": lambda: change(""),
            **actions,
        },
        hints,
        on_text=lambda text: change((value + "".join(filter(str.isprintable, text)))[:256]),
        on_leave=on_leave,
        prompt=(lambda: prompt(value)) if prompt else None,
        in_tree=in_tree,
    )


def ask_for_search(
    modes: ModeStack,
    search: Callable[[str], object],
    actions: Mapping[str, Handler],
    *,
    on_leave: Handler | None = None,
) -> None:
    """Search as the user types in the status line. Cancelling searches for nothing."""

    def cancel() -> None:
        search("")
        modes.leave(field)

    field = field_mode(
        search,
        {"accept": lambda: modes.leave(field), "cancel": cancel, **actions},
        hints=(("accept", "keep"), ("cancel", "cancel")),
        on_leave=on_leave,
        prompt=lambda query: f"/{query}▏",
    )
    modes.enter(field)
