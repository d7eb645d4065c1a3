"""``cltree review``: list what Claude changed, and accept, reject, comment on or commit it."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from cltree.claude.comments import as_prompt
from cltree.claude.mentions import mention_or_name
from cltree.commands.arguments import CommandParser, action_parser, path_in_project
from cltree.core.errors import CltreeError, UsageError
from cltree.core.git import without_repository_variables
from cltree.core.wording import counted, printable, tell
from cltree.review.bases import NAMED, PENDING
from cltree.review.comments import add_comment, drop_comments, open_comments
from cltree.review.commit import Commit, run_telling
from cltree.review.contents import Contents
from cltree.review.listing import describe, print_files
from cltree.review.review import Review
from cltree.review.staging import stage
from cltree.review.verdicts import Choice, accept, reject
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project

JSON_VERSION = 1
ACTIONS = {
    "list": "Show the changed files and their hunks.",
    "accept": "Keep hunks or files, and count them as reviewed.",
    "reject": "Take hunks or files back, and tell Claude.",
    "comment": "Comment on lines of a file.",
    "prompt": "Print the open comments as one prompt.",
    "stage": "Put hunks or files into git's index.",
    "unstage": "Take hunks or files out of git's index.",
    "commit": "Commit what is accepted and what is staged.",
}
_ON_HUNKS = ("accept", "reject", "stage", "unstage")
_ID = re.compile("[0-9a-f]{10}")


def build_parser() -> CommandParser:
    return action_parser("cltree review", "Judge what Claude changed.", ACTIONS)


def build_action_parser(action: str) -> CommandParser:
    parser = CommandParser(f"cltree review {action}", ACTIONS[action])
    add = parser.add_argument
    if action == "list":
        add("names", nargs="*", default=[], metavar="PATH", help="only these files or folders")
    if action in _ON_HUNKS:
        add("names", nargs="+", metavar="ID|PATH", help="a hunk's id, a file or a folder")
    if action in ("list", *_ON_HUNKS):
        add("--base", help=f"{', '.join(NAMED)}, turn:N or a git ref (default: {PENDING})")
    if action == "reject":
        add("--reason", default="", metavar="TEXT", help="what Claude is told")
    if action == "comment":
        add("place", metavar="PATH:LINE[-LINE]", help="the lines")
        add("text", metavar="TEXT", help="the comment")
    if action == "prompt":
        add("--clear", action="store_true", help="then drop the comments")
    if action == "commit":
        add("-m", "--message", metavar="TEXT", help="default: ask for it in your editor")
    add("-p", "--path", metavar="DIR", help="the project (default: the one around this folder)")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str]) -> int:
    action = build_parser().parse_args(arguments[:1]).action
    parser, rest = build_action_parser(action), arguments[1:]
    options = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)
    checkout = Checkout(find_project(options.path))
    act = {"list": _list, "comment": _comment, "prompt": _prompt, "commit": _commit}.get(action)
    try:
        text, fields = act(checkout, options) if act else _judge(checkout, options, action)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(
            f"cannot use {error.filename or 'the review'}: {error.strerror}"
        ) from None
    if options.json:
        print(json.dumps({"version": JSON_VERSION, "root": checkout.root, **fields}))
    elif text:
        print(text)
    return 0


Report = tuple[str, dict[str, object]]


def _list(checkout: Checkout, options: argparse.Namespace) -> Report:
    review = Review(checkout, options.base or PENDING)
    paths = [path_in_project(checkout.path, name) for name in options.names]
    files = [
        file for file in review.files() if file.summary.hunks or options.base not in (None, PENDING)
    ]
    described = describe(review, [file for file in files if not paths or file.is_under(paths)])
    if not options.json:
        print_files(described) if described else tell("nothing to review")
    return "", {"base": review.base.name, "files": described}


def _judge(checkout: Checkout, options: argparse.Namespace, action: str) -> Report:
    review, choices = _choose(checkout, options.names, options.base)
    count = sum(len(each.sides.hunks if each.hunks is None else each.hunks) for each in choices)
    done = (
        f"{action.removesuffix('e')}ed {counted(count, 'hunk')} in {counted(len(choices), 'file')}"
    )
    fields: dict[str, object] = {"files": [each.sides.path for each in choices], "hunks": count}
    if action == "reject":
        fields["undo"] = undo = reject(review.base, choices, options.reason)
        project = f" -p {printable(shlex.quote(checkout.root))}" if options.path else ""
        return f"{done}\nTo undo this: cltree turns restore {undo}{project}", fields
    if action == "accept":
        accept(review.base, choices)
    else:
        stage(review.base, choices, is_staged=action == "stage")
    return done, fields


def _choose(
    checkout: Checkout, names: Sequence[str], base: str | None
) -> tuple[Review, list[Choice]]:
    """An id says which change it is, so with no base given, any that has it will do."""
    ids = {name for name in names if _ID.fullmatch(name) and not os.path.lexists(name)}
    paths = [path_in_project(checkout.path, name) for name in names if name not in ids]
    failure = None
    for name in [base] if base else NAMED if ids and not paths else [PENDING]:
        try:
            return _choose_in(Review(checkout, name), ids, paths)
        except CltreeError as error:
            failure = failure or error
    raise failure or AssertionError


def _choose_in(review: Review, ids: set[str], paths: Sequence[str]) -> tuple[Review, list[Choice]]:
    files, choices, missing = review.files(), [], set(ids)
    for path in paths:
        if not any(file.is_under([path]) for file in files):
            raise CltreeError(f"{path} has no change against {review.base.title}")
    for file in files:
        if file.is_under(paths):
            choices.append(Choice(sides := review.base.sides(file)))
            missing -= set(sides.ids)
        elif missing and missing & set((sides := review.base.sides(file)).ids):
            pairs = zip(sides.ids, sides.hunks, strict=True)
            choices.append(Choice(sides, [hunk for key, hunk in pairs if key in missing]))
            missing -= set(sides.ids)
    if missing:
        cause = "its file has changed since, or it has been judged"
        raise CltreeError(f"there is no hunk {min(missing)}: {cause}; see cltree review list")
    return review, choices


def _comment(checkout: Checkout, options: argparse.Namespace) -> Report:
    if not (place := re.fullmatch(r"(.+):(\d{1,12})(?:-(\d{1,12}))?", options.place, re.DOTALL)):
        raise UsageError(f"{options.place} is not PATH:LINE or PATH:LINE-LINE")
    path, lines = (
        path_in_project(checkout.path, place[1]),
        (int(place[2]), int(place[3] or place[2])),
    )
    return "", {"comment": add_comment(checkout, path, lines, options.text)._asdict()}


def _prompt(checkout: Checkout, options: argparse.Namespace) -> Report:
    comments, root = open_comments(checkout, Contents(checkout)), checkout.path
    places = (mention_or_name(root / each.path, root, root, each.lines) for each in comments)
    text = as_prompt(zip(places, (each.text for each in comments), strict=True)) * bool(comments)
    if not (comments or options.json):
        tell("no comment is open")
    if options.clear:
        drop_comments(checkout, [comment.id for comment in comments])
    return text, {"prompt": text, "comments": [comment._asdict() for comment in comments]}


def _commit(checkout: Checkout, options: argparse.Namespace) -> Report:
    def run(command: Sequence[str], errors: int) -> int:
        output, variables = errors if options.json else None, without_repository_variables()
        return subprocess.call(command, stdout=output, stderr=errors, env=variables)

    commit = Commit(checkout, options.message)
    commit.finish(*run_telling(commit.command, run))
    return "", {}
