"""Comments on lines. They follow their lines, and stay open until a prompt has carried them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from cltree.core.diff import FileDiff, map_line, split_lines
from cltree.core.errors import CltreeError
from cltree.review.contents import Contents
from cltree.review.remarks import COMMENT, Remark, add_remark, drop_remark, find_remarks
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, Version
from cltree.turns.records import open_records
from cltree.workspace.checkout import Checkout

LONGEST_COMMENT = 10_000


class Comment(NamedTuple):
    id: int
    path: str
    lines: tuple[int, int] | None
    """Counted from 1, in the file as it is now. None once that is gone."""
    text: str


def add_comment(
    checkout: Checkout,
    path: str,
    lines: tuple[int, int] | None,
    text: str,
    shown: tuple[Version, bytes] | None = None,
) -> Comment:
    """`shown` is the file in which the lines were chosen, as it may have changed since."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not 0 < len(text) <= LONGEST_COMMENT:
        raise CltreeError(f"a comment has from 1 to {LONGEST_COMMENT:,} characters")
    checkout.register()
    version, data = shown or Disk(checkout.root).read(path)
    if lines and version == ABSENT:
        raise CltreeError(f"there is no file {path}")
    count = len(split_lines(data))
    if lines and not (0 < lines[0] <= lines[1] and (lines[1] <= max(count, 1) or not version.blob)):
        raise CltreeError(f"{path} has lines 1 to {count}, not {lines[0]} to {lines[1]}")
    if version.blob:
        checkout.repository.store.save(data)
    with open_records(checkout, writes=True) as records:
        key = add_remark(records, Remark(COMMENT, path, {"lines": lines}, text, version))
    return Comment(key, path, lines, text)


def drop_comments(checkout: Checkout, keys: Iterable[int]) -> None:
    with open_records(checkout, writes=True) as records:
        for key in keys:
            drop_remark(records, key)


def open_comments(checkout: Checkout, contents: Contents, path: str = "") -> list[Comment]:
    with open_records(checkout) as records:
        remarks = find_remarks(records, COMMENT, "closed IS NULL")
    found = [
        Comment(each.id, each.path, _lines_now(contents, each), each.text)
        for each in remarks
        if path in ("", each.path)
    ]
    return sorted(found, key=lambda comment: (comment.path, comment.lines or (0, 0)))


def _lines_now(contents: Contents, remark: Remark) -> tuple[int, int] | None:
    now = contents.on_disk(remark.path)
    if now == ABSENT or not remark.details["lines"]:
        return None
    first, last = remark.details["lines"]
    with suppress(CltreeError):
        if now.blob and remark.version.blob not in ("", now.blob):
            diff = FileDiff(contents.of(remark.version), contents.of(now))
            first, last = (
                min(map_line(line - 1, diff.differences) + 1, max(len(diff.new), 1))
                for line in (first, last)
            )
    return first, last
