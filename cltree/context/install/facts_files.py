"""Plans the files of extracted facts, which follow the code whatever they hold."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Iterator

from cltree.context.generated import FACTS_MARK, FACTS_SUFFIX, KEEP_LAYOUT, loss_note, lost_lines
from cltree.context.install.draft import Draft
from cltree.context.meaning import tokens
from cltree.context.paths import BACKUPS, OVERRIDES, list_files
from cltree.context.render.outputs import File
from cltree.context.text import from_utf8, plain, with_line_ends_of

_ONTOLOGY = ".cltree/ontology"


def plan_facts(
    draft: Draft, facts: Iterable[File], recorded: Iterable[str], held: Collection[str]
) -> Iterator[str]:
    """Changes the draft, and yields notes. ``recorded`` paths lead to scopes since dropped."""
    wanted = {file.path: from_utf8(file.data) for file in facts}
    for path, new in wanted.items():
        old = draft.read(path)
        if old is None or (plain(old) != new and tokens(_said(old)) != tokens(_said(new))):
            draft.write(path, with_line_ends_of(old or "", new))
            if lost := lost_lines(_said(old or ""), _said(new)):
                yield loss_note(path, lost, BACKUPS)
        if draft.read(override := f"{OVERRIDES}/{path}.override") is not None:
            yield f"{override} is not used, as facts follow the code; move it to an enriched file"
    folders = {_ONTOLOGY, *map(posixpath.dirname, (*wanted, *recorded))}
    written = set(map(draft.real, wanted))
    for folder in sorted(each for each in folders if each.endswith(_ONTOLOGY)):
        for path in list_files(draft.root, folder, f"*{FACTS_SUFFIX}"):
            fragment_id = posixpath.basename(path).removesuffix(FACTS_SUFFIX)
            is_left_over = draft.real(path) not in written and fragment_id not in held
            if is_left_over and FACTS_MARK in (draft.read(path) or ""):
                draft.remove(path)
                yield f"{path} goes with its fragment. The old text goes to {BACKUPS}."


def _said(text: str) -> str:
    return plain(text).replace(KEEP_LAYOUT.strip(), "")
