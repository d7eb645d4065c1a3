"""The ``[guard]`` table. Each reader raises ValueError with the cause. Hooks import this."""

from __future__ import annotations

from cltree.settings_file import show, unknown

MODES = ("protect", "strict", "off")
DEFAULT_MODE = "protect"
PATTERN_LIMIT, PATTERN_LIMIT_CHARACTERS = 1000, 1000


def check_guard_table(table: object, names: tuple[str, ...]) -> None:
    for name in _as_table(table):
        if name not in names:
            raise unknown("setting in [guard]", name, names)


def mode_from(table: object) -> str:
    mode = _as_table(table).get("mode", DEFAULT_MODE)
    if not isinstance(mode, str) or mode not in MODES:
        raise ValueError(f'guard.mode must be "protect", "strict" or "off", not {show(mode)}')
    return mode


def patterns_from(table: object) -> tuple[str, ...]:
    patterns = _as_table(table).get("protected", [])
    if not isinstance(patterns, list) or not all(isinstance(item, str) for item in patterns):
        raise ValueError(f"guard.protected must be a list of strings, not {show(patterns)}")
    if len(patterns) > PATTERN_LIMIT:
        raise ValueError(f"guard.protected has more than {PATTERN_LIMIT} patterns")
    for pattern in patterns:
        if fault := _fault(pattern):
            raise ValueError(f"guard.protected: {show(pattern)} {fault}")
    return tuple(patterns)


def _fault(pattern: str) -> str | None:
    """Git lets these match nothing, which here would leave a file open without a word."""
    from cltree.look_alikes import has_stray_space  # A hook with no patterns need not import it.

    if len(pattern) > PATTERN_LIMIT_CHARACTERS:
        return f"is over {PATTERN_LIMIT_CHARACTERS} characters long"
    if any(character < " " for character in pattern):
        return "holds a control character; give one pattern a string, with / between folders"
    if has_stray_space(pattern.removeprefix("!").rstrip(" ")):  # Git drops plain trailing spaces.
        return "starts or ends with a space or an invisible character; remove it, or write ? for it"
    names = pattern.removeprefix("!").split("/")
    if "." in names or ".." in names or (names[0] == "~" and len(names) > 1):
        return 'would match nothing; start from the project\'s root, as in "/src/main.py"'
    return None


def _as_table(table: object) -> dict[str, object]:
    if not isinstance(table, dict):
        raise ValueError(f"guard must be a table, written [guard], not {show(table)}")
    return table
