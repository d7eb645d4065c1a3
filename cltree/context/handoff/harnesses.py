"""Task harnesses: reading one, counting its uses, and finding those that are unused."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from cltree.context.handoff.file import HARNESSES, is_harness_name
from cltree.context.paths import real_path
from cltree.context.text import with_line_ends_of
from cltree.context.yaml_file import dump_yaml, fault, key_in, parse_yaml
from cltree.core.errors import CltreeError
from cltree.core.secrets import looks_secret
from cltree.core.text import decode_unicode
from cltree.core.wording import printable

VERSION = 1
UNUSED_DAYS = 90
LARGEST_HARNESS = 100_000


@dataclass(frozen=True)
class Harness:
    name: str
    text: str
    is_reusable: bool
    last_used: date | None
    modified: date
    use_count: int
    why_retired: str


def path_of(name: str) -> str:
    return f"{HARNESSES}/{name}.yaml"


def archive_of(name: str) -> str:
    return f"{HARNESSES}/archive/{name}"


def has_left(root: Path, name: str) -> bool:
    """Whether it was closed or pruned, so that a fragment should not bring it back."""
    return os.path.isdir(root / archive_of(name)) and not os.path.lexists(root / path_of(name))


def harness_names(root: Path) -> list[str]:
    folder = root / real_path(root, HARNESSES)
    return sorted(file.stem for file in folder.glob("*.yaml") if is_harness_name(file.stem))


def load_harness(root: Path, name: str) -> Harness:
    if name not in (names := harness_names(root)):
        known = ", ".join(names) or "none"
        raise CltreeError(f"no harness {printable(name)} in {HARNESSES}; it has {known}")
    path = Path(path_of(name))
    real = real_path(root, path_of(name))
    if looks_secret(real):
        raise CltreeError(f"refusing {path}: it looks like a file of secrets")
    file = root / real
    if not file.is_file() or file.stat().st_size > LARGEST_HARNESS:
        raise CltreeError(f"{path} must be a file of at most {LARGEST_HARNESS:,} bytes")
    try:
        text = decode_unicode(file.read_bytes())
    except UnicodeDecodeError:
        raise CltreeError(f"{path} is not UTF-8 text") from None
    table = parse_yaml(text, path)
    if not isinstance(table, dict):
        raise fault(path, 1, "a harness must hold keys and values")
    return _checked(name, text, table, date.fromtimestamp(file.stat().st_mtime))


def text_after_use(harness: Harness, *, is_new_use: bool) -> str:
    table = parse_yaml(harness.text, Path(path_of(harness.name)))
    table[key_in(table, "last_used")] = date.today()
    table[key_in(table, "use_count")] = harness.use_count + is_new_use
    # The dumper drops whatever stands before a "---" line.
    lines = harness.text.splitlines(keepends=True)
    first = next(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#", "%"))
    start = first + 1 if lines[first].partition("#")[0].strip() == "---" else 0
    head, body = "".join(lines[:start]), dump_yaml(table, like=harness.text)
    text = (head + body).replace("\r\n", "\n")
    return with_line_ends_of(harness.text, text)


def why_unused(harness: Harness) -> str:
    """Empty if it should stay."""
    if harness.why_retired:
        return harness.why_retired
    idle_days = (date.today() - (harness.last_used or harness.modified)).days
    if idle_days <= UNUSED_DAYS:
        return ""
    return f"{'last used' if harness.last_used else 'last changed'} {idle_days} days ago"


def _checked(name: str, text: str, table: Any, modified: date) -> Harness:
    def value(key: str, default: Any) -> Any:
        found = table.get(key_in(table, key))
        return default if found is None else found

    def wrong(key: str, cause: str) -> CltreeError:
        line = (table.lc.data or {}).get(key_in(table, key), (0,))[0] + 1
        return fault(Path(path_of(name)), line, f"{key} {cause}")

    if value("version", VERSION) != VERSION:
        raise wrong("version", f"is not {VERSION}, so it needs a newer cltree")
    lifecycle = str(value("lifecycle", "reusable")).lower()
    if lifecycle not in ("current", "reusable"):
        raise wrong("lifecycle", "must be current or reusable")
    use_count = value("use_count", 0)
    if isinstance(use_count, bool) or not isinstance(use_count, int) or use_count < 0:
        raise wrong("use_count", "must be a whole number")
    if value("deprecated", False) not in (True, False):
        raise wrong("deprecated", "must be true or false")
    try:
        day = str(value("last_used", ""))[:10]
        last_used = date.fromisoformat(day) if day else None
    except ValueError:
        raise wrong("last_used", "must be a date, as in 2025-01-31") from None
    why_retired = "deprecated" if value("deprecated", False) else ""
    if successor := value("superseded_by", ""):
        why_retired = f"superseded by {successor}"
    return Harness(name, text, lifecycle == "reusable", last_used, modified, use_count, why_retired)
