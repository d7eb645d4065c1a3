"""Projects written as one text, and the routes found in them."""

import re

from cltree.context import facts
from tests.context.running import put


def files_of(text):
    """A line `== PATH` starts a file."""
    _, *pieces = re.split(r"(?m)^== (.*)\n", text)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def extracted(root, id, text):
    for path, content in files_of(text).items():
        put(root, path, content)
    return facts.extract(root, [(id, ".", {})])


def routes(root, id, text):
    found = extracted(root, id, text).facts[id, "."]["routes"]
    shown = ([it.get("method"), *it.get("methods", ()), it["path"]] for it in found)
    return sorted(" ".join(filter(None, words)) for words in shown)
