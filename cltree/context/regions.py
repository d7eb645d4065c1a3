"""Managed regions in a Markdown file that is otherwise the user's."""

from __future__ import annotations

import re
from dataclasses import dataclass

from cltree.context.text import plain, require_text, with_line_ends_of
from cltree.core.diff import split_lines
from cltree.core.errors import CltreeError
from cltree.core.text import BOM
from cltree.core.wording import printable

_START = re.compile(r" {0,3}<!--\s*cltree:region\s+id=(\S+)(?:\s+fragment=(\S+))?\s*-->\s*", re.I)
_END = re.compile(r" {0,3}<!--\s*/cltree:region\s*-->\s*", re.I)
_AFTER_BARE_CR = re.compile(r"\r<!-- */?cltree:region", re.I)
_FENCE = re.compile(r"( *(?:[-*+] +|\d+[.)] +)?)(`{3,}(?!.*`)|~{3,})(.*)")


@dataclass(frozen=True)
class FoundRegion:
    id: str
    fragment: str
    """As the marker gives it: ID@VERSION."""
    text: str
    line: int
    start: int
    end: int


def find_regions(text: str, path: object) -> list[FoundRegion]:
    return _scan(text, path)[0]


def region_text(text: str, path: str, region_id: str) -> str | None:
    found = _find(text, path, region_id)
    return found.text if found else None


def as_body(text: str) -> str:
    text = plain(text)
    return text if text.endswith("\n") or not text else text + "\n"


def set_region(text: str, path: str, region_id: str, fragment: str, body: str) -> str:
    block = f"<!-- cltree:region id={region_id} fragment={fragment} -->\n"
    block += f"{body}<!-- /cltree:region -->\n"
    name = f"the text of region {region_id} for {path}"
    if [region.text for region in find_regions(block, name)] != [body]:
        raise CltreeError(f"{printable(name)} holds a region marker")
    if found := _find(text, path, region_id):
        if (found.text, found.fragment) == (body, fragment):
            return text
        return text[: found.start] + with_line_ends_of(text, block) + text[found.end :]
    if open_fence := _scan(text, path)[1]:
        raise _fault(path, open_fence, "this code fence is never closed; close it")
    before = plain(text)
    gap = "" if not before or before.endswith("\n\n") else "\n" if before[-1] == "\n" else "\n\n"
    return text + with_line_ends_of(text, gap + block)


def remove_region(text: str, path: str, region_id: str) -> str:
    found = _find(text, path, region_id)
    return text[: found.start] + text[found.end :] if found else text


def close_fence(text: str) -> str:
    """With an end for a code fence that was left open, which would hide a marker after it."""
    if line := _scan(text, "the text")[1]:
        opening = _FENCE.match(split_lines(text)[line - 1])
        assert opening
        return f"{text}{opening[2]}\n"
    return text


def _find(text: str, path: str, region_id: str) -> FoundRegion | None:
    return next((r for r in find_regions(text, path) if r.id == region_id.lower()), None)


def _scan(text: str, path: object) -> tuple[list[FoundRegion], int]:
    """The regions, and the line of a code fence that is still open at the end, or 0."""
    require_text(text, path)
    if bare := _AFTER_BARE_CR.search(text):  # Unseen, its region would be written a second time.
        line_number = text.count("\n", 0, bare.start()) + 1
        raise _fault(path, line_number, "its lines end in CR alone; save it with LF or CRLF")
    regions: list[FoundRegion] = []
    opened: re.Match[str] | None = None
    fence, fence_line, fence_indent = "", 0, 0
    opened_line = start = body_start = 0
    offset = int(text.startswith(BOM))
    for number, line in enumerate(split_lines(text[offset:]), 1):
        line_start, offset = offset, offset + len(line)
        ticks = _FENCE.match(line)
        if fence:
            is_bare = ticks and not (ticks[1] + ticks[3]).strip()
            if (
                ticks
                and is_bare
                and ticks[2].startswith(fence)
                and len(ticks[1]) < fence_indent + 4
            ):
                fence, fence_line = "", 0
        elif ticks:
            fence, fence_line, fence_indent = ticks[2], number, len(ticks[1])
        elif marker := _START.fullmatch(line):
            if opened:
                break
            if any(region.id == marker[1].lower() for region in regions):
                raise _fault(path, number, f"region {marker[1]} appears twice; remove one")
            opened, opened_line, start, body_start = marker, number, line_start, offset
        elif _END.fullmatch(line):
            if not opened:
                raise _fault(path, number, "a region's end marker has no start")
            body = text[body_start:line_start].replace("\r\n", "\n")
            region_id, fragment = opened[1].lower(), opened[2] or ""
            regions.append(FoundRegion(region_id, fragment, body, opened_line, start, offset))
            opened = None
    if opened:
        fix = (
            f"close the code fence of line {fence_line}" if fence else "add <!-- /cltree:region -->"
        )
        raise _fault(path, opened_line, f"region {opened[1]} has no end marker; {fix}")
    return regions, fence_line


def _fault(path: object, line: int, cause: str) -> CltreeError:
    return CltreeError(printable(f"{path}:{line}: {cause}"))
