"""What ``cltree review list`` says of each file and hunk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from cltree.core.diff import Hunk
from cltree.core.text import TextFile
from cltree.core.wording import printable, printable_line
from cltree.review.contents import git_mode
from cltree.review.files import ChangedFile, Sides, counts_of
from cltree.review.flags import Provenance
from cltree.review.review import Review

_FILES_AT_ONCE = 300


def describe(review: Review, files: Sequence[ChangedFile]) -> list[dict[str, Any]]:
    found = []
    for start in range(0, len(files), _FILES_AT_ONCE):
        batch = files[start : start + _FILES_AT_ONCE]
        provenance = Provenance(review.checkout, review.contents, [file.path for file in batch])
        for file in batch:
            sides = review.base.sides(file)
            facts = zip(sides.hunks, review.facts(sides, provenance), strict=True)
            hunks = [{**each._asdict(), "patch": _patch(sides, hunk)} for hunk, each in facts]
            added, removed = counts_of(sides.diff) if sides.diff else file.summary[:2]
            names = {"path": file.path, "old_path": file.old_path or None, "kind": file.kind}
            if hunks:
                found.append({**names, "added": added, "removed": removed, "hunks": hunks})
        review.contents.forget_unkept()
    return found


def print_files(files: Sequence[dict[str, Any]]) -> None:
    for file in files:
        old = f"{printable(file['old_path'])} -> " if file["old_path"] else ""
        print(
            f"{file['kind']:9}{old}{printable(file['path'])}  +{file['added']} -{file['removed']}"
        )
        for hunk in file["hunks"]:
            notes = "".join(f"  [{note}]" for note in (*hunk["flags"], *hunk["marks"]))
            turn = f"  turn {hunk['turn']}: {printable(hunk['prompt'])}" * bool(hunk["turn"])
            print(f"  {hunk['id']}{notes}{turn}")
            for line in hunk["patch"].removesuffix("\n").split("\n"):
                print(f"    {printable_line(line.removesuffix(chr(13)))}")


def _patch(sides: Sides, hunk: Hunk | None) -> str:
    if not (hunk and sides.diff):
        modes = f"old mode {git_mode(sides.old):o}\nnew mode {git_mode(sides.new):o}\n"
        if reason := sides.old.why_unsaved or sides.new.why_unsaved:
            return f"Not compared: {reason}\n"
        if sides.old_path != sides.path and sides.old.blob == sides.new.blob:
            return f"rename from {sides.old_path}\nrename to {sides.path}\n"
        return (
            modes if sides.old.blob == sides.new.blob else "The files differ, and have no lines\n"
        )
    old, new = (TextFile(data).encoding for data in sides.data)
    lines = [hunk.header + "\n"]
    for line in hunk.lines():
        text = line.sign + sides.diff.text(line).decode(old if line.sign == "-" else new, "replace")
        lines.append(text if text.endswith("\n") else f"{text}\n\\ No newline at end of file\n")
    return "".join(lines)
