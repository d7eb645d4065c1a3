"""Lines of a report, laid out for whoever reads them."""

import os
import shutil
import sys
import textwrap

from cltree.core.wording import printable

_LEAST_WIDTH = 20


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def hanging(text: str, indent: int) -> str:
    """Text that starts at column `indent`, folded between words on a terminal.

    A pipe gets one line, for grep. Do not fold a command: it could not be pasted.
    """
    text = printable(text)
    width = shutil.get_terminal_size().columns - indent
    if not sys.stdout.isatty() or width < _LEAST_WIDTH:
        return text
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return f"\n{'':<{indent}}".join(lines)
