"""``cltree edit``: replace a string in a file that this agent has read."""

from __future__ import annotations

from cltree.claude.guard.checks import Edit, Refusal, Target, check_edit
from cltree.claude.guard.editing import replace
from cltree.claude.guard.guarded_file import file_parser, run
from cltree.commands.arguments import CommandParser
from cltree.core.text import TextFile

_STRING_FLAGS = ("--old", "--new")


def build_parser() -> CommandParser:
    parser = file_parser("edit", "Replace a string in a file that was read and has not changed.")
    add = parser.add_argument
    add("--old", required=True, type=_unmarked, metavar="S", help="the text to replace")
    add("--new", required=True, type=_unmarked, metavar="S", help="the text to put in its place")
    add("--replace-all", action="store_true", help="replace it wherever it occurs")
    return parser


def main(arguments: list[str]) -> int:
    flags = build_parser().parse_args(_mark_strings(arguments))
    edit = Edit(flags.old, flags.new, flags.replace_all)

    def change(target: Target, old: TextFile | None) -> bytes | Refusal:
        if refusal := check_edit(target, [edit]):
            return refusal
        assert old is not None  # A missing file was refused.
        return old.encode(replace(old.text, edit.old, edit.new))

    return run(flags, lambda file: file.change(change), done="Edited")


def _mark_strings(arguments: list[str]) -> list[str]:
    """Put a character before each string, so that argparse never takes one for an option."""
    marked: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            return [*marked, argument, *rest]
        flag, equals, inline = argument.partition("=")
        value = (inline if equals else next(rest, None)) if flag in _STRING_FLAGS else None
        marked.append(argument if value is None else f"{flag}=:{value}")
    return marked


def _unmarked(text: str) -> str:
    return text[1:]
