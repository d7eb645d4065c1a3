"""``cltree ls``: the tree's files, or the search's ranking of them."""

from __future__ import annotations

import argparse
import gc
import os

from cltree.commands.arguments import CommandParser, chosen_root, setting
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, tell
from cltree.settings.user import load_settings
from cltree.workspace.tree.file_list import list_files

JSON_VERSION = 1


def build_parser() -> CommandParser:
    parser = CommandParser("cltree ls", "Print the tree's files, or those that match, best first.")
    parser.argument_default = argparse.SUPPRESS
    add = parser.add_argument
    add("-p", "--path", metavar="DIR", help="the project (default: the current folder)")
    add("-a", "--show-hidden", action=argparse.BooleanOptionalAction, help="show dot files")
    add("-d", "--depth", type=setting("depth"), metavar="N", help="show only N levels")
    form = parser.add_mutually_exclusive_group().add_argument
    form("-z", action="store_true", default=False, help="exact names, each ended by NUL")
    form("--json", action="store_true", default=False, help="print one JSON object")
    add("query", nargs="*", default=[], metavar="QUERY", help="words to search for, as with /")
    return parser


def main(arguments: list[str]) -> int:
    flags = vars(build_parser().parse_args(arguments))
    query, is_exact, is_json = " ".join(flags.pop("query")), flags.pop("z"), flags.pop("json")
    settings = load_settings()._replace(**flags)
    root = chosen_root(settings.path, is_flag="path" in flags)
    gc.disable()  # Nothing here forms a cycle, and collections would walk every list.
    try:
        paths = list_files(
            root, show_hidden=settings.show_hidden, depth=settings.depth, on_notice=tell
        )
        if query.strip():
            from cltree.workspace.tree.ranking import Ranker

            paths = Ranker(paths).rank(query)
    finally:
        gc.enable()
    if is_json:
        import json

        report = {"version": JSON_VERSION, "root": str(root), "files": paths}
        _write(f"{json.dumps(report)}\n".encode())
    elif is_exact:
        _write(os.fsencode("\0".join([*paths, ""])))
    else:
        lines = paths if "".join(paths).isprintable() else map(printable, paths)
        _write(os.fsencode("\n".join([*lines, ""])))
    return 0


def _write(data: bytes) -> None:
    try:
        with open(1, "wb", closefd=False) as output:
            output.write(data)
    except BrokenPipeError:  # A reader such as head has seen enough.
        pass
    except OSError as error:
        raise CltreeError(f"cannot write the list: {error.strerror}") from None
