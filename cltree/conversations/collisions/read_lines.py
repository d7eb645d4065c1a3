"""Whether one checkout changes lines that were read for the work in another.

Both are counted in the file as the two checkouts' last common commit has it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from cltree.claude.ledger.fingerprints import digest_of, text_digest_of
from cltree.claude.ledger.lines import unpacked
from cltree.conversations.collisions.history import History
from cltree.conversations.collisions.reliance import Read, Reliance
from cltree.conversations.collisions.sides import Side, read_file
from cltree.core.diff import differences, is_binary, map_line
from cltree.core.text import decode_unicode


def changes_what_was_read(
    history: History,
    reliance: Reliance,
    base: str,
    path: str,
    reader: Side,
    changer: Side,
    reads: Iterable[Read],
) -> bool:
    old = history.content(base, path)
    if not old or is_binary(old) or changer.has_landed(path):
        return False
    lines = _lines(old)
    # Those that the reader's side no longer has are not what its work rests on.
    at_stake = _gone(lines, changer.content(path)) - _gone(lines, reader.content(path))
    if history.merge_base(base, changer.fork) != changer.fork and not changer.is_main:
        at_stake -= _gone(lines, history.content(changer.fork, path))  # The main branch did that.

    def copies(read: Read) -> Iterator[bytes | None]:
        yield from (read_file(read.file), old, history.content(reader.head, path))

    for read in reads if at_stake else ():
        known = chain(copies(read), reliance.versions(read.file, read.at))
        copy = next((data for data in known if data is not None and _is_copy(data, read)), old)
        found, ranges = differences(lines, _lines(copy)), unpacked(read.lines)
        for line in at_stake.difference(*(difference.old for difference in found)):
            number = map_line(line, found) + 1
            if ranges is None or any(first <= number <= last for first, last in ranges):
                return True
    return False


def _is_copy(data: bytes, read: Read) -> bool:
    digest, text_digest = read.digests
    return text_digest_of(data) == text_digest if text_digest else digest_of(data) == digest


def _lines(data: bytes | None) -> list[str]:
    """Without their ends: a line added after the last one does not change that."""
    text = decode_unicode(data or b"", "replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").split("\n")


def _gone(lines: list[str], new: bytes | None) -> set[int]:
    """Those that were changed or removed. Nothing rests on a blank one."""
    return {at for old, _ in differences(lines, _lines(new)) for at in old if lines[at].strip()}
