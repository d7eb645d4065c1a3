"""At each prompt: which files it attaches, and what Claude is told has changed."""

import os
import re
from collections.abc import Callable

from cltree.claude.attachments import why_not_attached
from cltree.claude.ledger.reads import Reads
from cltree.core.wording import printable

LONGEST_CONTEXT = 10_000
_MOST_MENTIONS = 1000
_MENTION = r'(?<!\S)@(?:"([^"]+)"|(\S*[A-Za-z0-9_]))'
_OPENING = (
    "These files have changed on disk since you last saw them."
    " Read each again before you rely on it or edit it:"
)
_CLOSING = "\n…and {} more, to be listed at the next prompt."


def mentioned_files(
    prompt: str, resolve: Callable[[str], str]
) -> list[tuple[str, list[tuple[int, int]] | None]]:
    """Each with the lines that are asked for, or None for all."""
    if "@" not in prompt or prompt.startswith("<task-notification>"):
        return []
    paths = []
    for quoted, bare in re.findall(_MENTION, prompt)[:_MOST_MENTIONS]:
        name, _, lines = (quoted or bare).partition("#")
        path = resolve(name.strip().replace("\0", ""))
        span = re.match(r"L(\d{1,12})(?:-(\d{1,12}))?", lines)
        if os.path.isfile(path) and not why_not_attached(path, has_range=bool(span)):
            paths.append((path, [(int(span[1]), int(span[2] or span[1]))] if span else None))
    return paths


def tell_outside_changes(reads: Reads, root: str, folder: str, lead: str) -> str:
    """`lead`, then the outside changes, which then count as told. It holds no contents."""
    changes, text = reads.outside_changes(), f"{lead}\n\n{_OPENING}".lstrip()
    room = LONGEST_CONTEXT - len(text.encode("utf-16-le")) // 2 - len(_CLOSING) - 10
    prefix = os.path.join(root, "") if folder == root else ""
    for index, (path, is_gone) in enumerate(changes):
        line = f"\n- {printable(path.removeprefix(prefix))}{' (deleted)' * is_gone}"
        room -= len(line.encode("utf-16-le")) // 2  # As JavaScript counts.
        if room < 0 and index:
            return text + _CLOSING.format(len(changes) - index)
        text += line
        reads.note_told(path)
    return text if changes else lead
