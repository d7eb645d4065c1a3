"""``cltree``: start the child, then the app around it, and leave the terminal as it was."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cltree import __version__
from cltree.app.layout import lay_out
from cltree.app.signals import ENDING_SIGNALS
from cltree.claude.launch import Launch, plan_launch
from cltree.commands.arguments import CommandParser, chosen_root, setting
from cltree.core.errors import CltreeError, UsageError
from cltree.hooks.plugin import add_hooks
from cltree.settings.user import Settings, load_settings
from cltree.terminal.host.terminal import HostTerminal
from cltree.terminal.host.tty import Tty
from cltree.terminal.pane.recorder import Recorder

if TYPE_CHECKING:
    from cltree.app.main import CltreeApp
    from cltree.terminal.pane.pane import Pane

_EPILOG = """\
Arguments after -- go to the program in the pane.

commands:
  cltree ls             print the tree's files, or those that match a search
  cltree review         accept, reject, comment on and commit what Claude changed
  cltree turns          list, show or restore what each prompt changed
  cltree conversations  list, start and land several conversations
  cltree hub            keep an isolated clone of your commits on the latest remote
  cltree context        install agents' context files, and keep them current
  cltree doctor         check the set-up, and give the fix for each fault
  cltree read           print a file, and remember that it was read
  cltree edit           replace text in a file that was read and has not changed
  cltree write          write a file, unless that would lose a change
  cltree plugin         print the folder of the Claude Code plugin
  cltree hook           handle one of the plugin's events
  cltree replay         print the final screen of a recording
  cltree completion     print the code that completes cltree in your shell

examples:
  cltree -p ~/shop -w 25
  cltree -- --continue
  cltree --command bash
"""


def build_parser() -> CommandParser:
    parser = CommandParser("cltree", "Run Claude Code beside a live file tree.", _EPILOG)
    parser.argument_default = argparse.SUPPRESS
    add = parser.add_argument
    add("-p", "--path", metavar="DIR", help="the project (default: the current folder)")
    add(
        "-w",
        "--tree-width",
        type=setting("tree_width"),
        metavar="10..50",
        help="the tree's share of the window, in percent (default: 30)",
    )
    add("-a", "--show-hidden", action=argparse.BooleanOptionalAction, help="show dot files")
    add("--icons", action=argparse.BooleanOptionalAction, help="show an icon for each file")
    add("-d", "--depth", type=setting("depth"), metavar="N", help="show only N levels")
    add("--command", metavar="CMD", help="run this instead of claude")
    add(
        "--hooks",
        action=argparse.BooleanOptionalAction,
        help="give the program cltree's plugin (default: if its name starts with claude)",
    )
    add("--hub", action=argparse.BooleanOptionalAction, help="sync the hub, and work there")
    add("--record", default=None, metavar="FILE", help="save the pane's output to a new file")
    add("-V", "--version", action="version", version=f"cltree {__version__}")
    return parser


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    flags = _parse_flags(arguments[:split])
    record = flags.pop("record")
    if split < len(arguments) or "command" in flags:  # Saved arguments are for the saved command.
        flags["args"] = tuple(arguments[split + 1 :])
    settings = load_settings()._replace(**flags, flags=frozenset(flags))
    root = chosen_root(settings.path, is_flag="path" in flags)
    if not settings.hub:
        return _run(root, settings, record)
    from cltree.hub.api import sync_for_use, using

    folder = sync_for_use(root)
    with using(root):
        return _run(folder, settings, record)


def _parse_flags(arguments: list[str]) -> dict[str, Any]:
    parser = build_parser()
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        message, first = f"unrecognized arguments: {' '.join(unknown)}", unknown[0]
        if f"cltree {first} " in _EPILOG:
            raise UsageError(f"{message}; a command comes before its flags: cltree {first} ...")
        if os.path.isdir(first):
            raise UsageError(f"{message}; to open that folder, use cltree -p {first}")
        if first.startswith("-"):
            message += "; claude's own go after --"
        parser.error(message)
    return vars(options)


def _run(root: Path, settings: Settings, record: str | None) -> int:
    launch = plan_launch(root, settings.command, settings.args)
    host = HostTerminal(tty := Tty(), settings.keymap)
    launch = add_hooks(launch, settings)
    recorder = Recorder(record) if record is not None else None

    for number in ENDING_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    gc.disable()
    pane, app = open_pane(host, launch, root, settings), None
    pane.on_output = recorder.write if recorder else None
    try:
        host.start()
        app = _load_app(host, settings, launch, root, pane)
        status = app.run()
    finally:
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        host.close()
        tty.write_now((app.services.active.pane if app else pane).transcript())
    for feature in app.parts:
        tty.write_now(feature.last_words().encode())
    if recorder and recorder.failure:
        raise CltreeError(recorder.failure)
    if recorder:
        screen = pane.terminal.screen
        hint = f"cltree: recorded; replay it with --size {screen.columns}x{screen.lines}\n"
        tty.write_now(hint.encode())
    return 1 if status is None else status


def open_pane(host: HostTerminal, launch: Launch, root: Path, settings: Settings) -> Pane:
    size = lay_out(host.tty.size(), settings.tree_width).pane
    return host.open_pane(launch.argv, root, launch.env, size, settings.scrollback, launch.banner)


def _load_app(
    host: HostTerminal, settings: Settings, launch: Launch, root: Path, pane: Pane
) -> CltreeApp:
    # The pane's thread must get its turn promptly while this one imports and draws.
    sys.setswitchinterval(0.0005)
    from cltree.app.main import CltreeApp
    from cltree.claude.conversation import Conversation
    from cltree.workspace.checkout import Checkout

    gc.freeze()  # What was imported lives to the end, so collections need never walk it.
    gc.enable()
    return CltreeApp(host, settings, Conversation(launch, Checkout(root), pane))
