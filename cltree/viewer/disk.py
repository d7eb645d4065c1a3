"""Documents made from a file as it is on disk."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.wording import format_size
from cltree.viewer import source
from cltree.viewer.diff import diff_document
from cltree.viewer.documents import ByteDocument, Document, TextDocument
from cltree.viewer.frame import LARGEST_DIFF_BYTES
from cltree.viewer.markdown import LONGEST_RENDERED, SUFFIXES, MarkdownDocument
from cltree.workspace.committed import as_git_compares


def disk_preview(root: str, path: str) -> Document:
    """An absolute path is one that the user chose outside the project, such as a plan's."""
    root = os.sep if os.path.isabs(path) else root
    target = source.link_target(root, path)
    if target and source.leads_out(root, path):
        return Document(f"A link to {target}, outside the project", "link")
    data = source.read(root, path)
    if data is None:
        return Document(f"A link to {target}, which is missing" if target else "No such file")
    text = source.as_text(data)
    is_markdown = text and path.lower().endswith(SUFFIXES) and len(text.text) <= LONGEST_RENDERED
    kind = MarkdownDocument if is_markdown else TextDocument
    document = kind(path, text) if text else ByteDocument(data)
    if target:
        document.subject = f"link to {target}"
    return document


def disk_diff(
    root: str, path: str, name: str, before: bytes | None, old_mode: int, is_committed: bool
) -> Document:
    if target := source.link_target(root, path):
        # As in git, a link's content is its target. That is not a line to mention.
        sides = before and before + b"\n", os.fsencode(target) + b"\n"
        document = diff_document("", f"link · against {name}", *sides)
        document.file = Document().file
        return document
    after, mode = source.read(root, path), source.mode(root, path)
    if after and len(after) > LARGEST_DIFF_BYTES:
        raise CltreeError(f"Not compared: it is over {format_size(LARGEST_DIFF_BYTES)}")
    if is_committed and after is not None:
        before = before and as_git_compares(Path(root), path, before, after)
        mode = 0o100755 if mode & stat.S_IXUSR else 0o100644
    return diff_document(path, f"against {name}", before, after, modes=(old_mode, mode))
