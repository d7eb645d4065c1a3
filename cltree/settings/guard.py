"""The ``[guard]`` table. Each reader raises ValueError with the cause. Hooks import this."""

from __future__ import annotations

import os

from cltree.settings.file import show, unknown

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


def check_misplaced_guard(settings: dict[str, object]) -> None:
    """The guard's settings under another heading, or none, would protect nothing."""
    others = [each for name, each in settings.items() if name != "guard" and isinstance(each, dict)]
    for name in ("protected", "mode"):
        if any(name in table for table in (settings, *others)):
            raise ValueError(f"{name} belongs under [guard]")


def patterns_from(table: object) -> tuple[str, ...]:
    patterns, slips = sort_patterns(table)
    if slips:
        raise ValueError(next(iter(slips)))
    return tuple(patterns)


def sort_patterns(table: object, project: str = "") -> tuple[list[str], dict[str, list[str]]]:
    """The good patterns, and for each slip its cause and patterns for what it may have meant."""
    listed = _as_table(table).get("protected", [])
    patterns: list[str] = []
    slips: dict[str, list[str]] = {}
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        slips[f"guard.protected must be a list of strings, not {show(listed)}"] = ["*"]
    items = listed if isinstance(listed, list) else [listed]
    if len(items) > PATTERN_LIMIT:
        slips[f"guard.protected has more than {PATTERN_LIMIT} patterns"] = ["*"]
    for pattern in (item for item in items[:PATTERN_LIMIT] if isinstance(item, str)):
        if fault := _fault(pattern) or _other_syntax(pattern, project):
            cause = f"guard.protected: {show(pattern)} {fault}"
            slips.setdefault(cause, []).extend(_guesses(pattern))
        else:
            patterns.append(pattern)
    return patterns, slips


def _guesses(pattern: str) -> list[str]:
    """Generous readings of a faulty pattern: what follows its slip, at any depth."""
    import re

    if pattern.startswith("!"):  # Without an exception, no less is protected.
        return []
    if len(pattern) > PATTERN_LIMIT_CHARACTERS:
        return ["*"]
    guesses = []
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*,[^{}]*)\}([^{]*)", pattern):
        pattern = ", ".join(braces[1] + each.strip() + braces[3] for each in braces[2].split(","))
    pattern = re.sub(r"\{[^{}]*\}|\[(?=[^\]]*$)", "*", re.sub(r"\\(?=\w)", "/", pattern))
    for piece in filter(None, re.split(r"[\x00-\x1f]|, ", pattern)):
        visible = "".join(filter(str.isprintable, piece)).strip()
        names = [name for name in visible.rpartition("../")[2].split("/") if name.strip(".~")]
        guesses.append("/".join(["**", *names]))
    return guesses


def _fault(pattern: str) -> str | None:
    """Git lets these match nothing, which here would leave a file open without a word."""
    # A hook with no patterns need not import it.
    from cltree.core.look_alikes import has_stray_space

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


def _other_syntax(pattern: str, project: str) -> str | None:
    """What a shell or another tool would match, and a gitignore pattern does not."""
    import re

    # A start of one name, such as "/app/", is as likely a folder in the project.
    starts = [each for each in (project, os.path.expanduser("~")) if each.count("/") > 1]
    if pattern.startswith(tuple(f"{each}/" for each in starts)):
        return 'is a full path; start from the project\'s root, as in "/src/main.py"'
    if "//" in pattern or re.search(r"(?<!\\)\\[A-Za-z\d]", pattern):
        return "would match nothing; write one / between folders"
    plain = re.sub(r"\\.", "_", pattern)
    if re.search(r"\{[^{}]*,[^{}]*\}|/, |, [*/.]", plain):
        return "is a list; give each pattern a string of its own"
    if "[" in plain.rpartition("]")[2]:
        return "leaves a [ open, and would match nothing"
    return None


def _as_table(table: object) -> dict[str, object]:
    if not isinstance(table, dict):
        raise ValueError(f"guard must be a table, written [guard], not {show(table)}")
    return table
