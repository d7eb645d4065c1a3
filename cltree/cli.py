"""Arguments in, one command out. Only that command is imported."""

import os
import sys

from cltree.core.errors import CltreeError
from cltree.core.state import landings_folder
from cltree.core.wording import tell
from cltree.core.write_journal import mend

APP = "cltree.app.command"
COMMANDS = {
    "completion": "cltree.completion",
    "hook": "cltree.hooks.command",
    "plugin": "cltree.hooks.plugin",
    "ls": "cltree.workspace.tree.ls",
    "turns": "cltree.turns.command",
    "review": "cltree.review.command",
    "conversations": "cltree.app.conversations.command",
    "hub": "cltree.hub.command",
    "context": "cltree.context.commands.main",
    "doctor": "cltree.doctor.command",
    "replay": "cltree.terminal.pane.replay",
    "read": "cltree.claude.guard.read_command",
    "edit": "cltree.claude.guard.edit_command",
    "write": "cltree.claude.guard.write_command",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if "_ARGCOMPLETE" in os.environ:
        from cltree.completion import complete

        complete(APP, COMMANDS)
    module = APP
    if arguments[:2] == ["turns", "bisect"]:  # It needs the hub, which turns may not import.
        module, arguments = "cltree.hub.bisect.command", arguments[2:]
    elif arguments and arguments[0] in COMMANDS:
        module, arguments = COMMANDS[arguments[0]], arguments[1:]
    try:
        if module != COMMANDS["hook"]:  # A hook has a deadline for it.
            _mend()
        status: int = __import__(module, fromlist=["main"]).main(arguments)
        sys.stdout.flush()
    except CltreeError as error:
        tell(str(error))
        return error.exit_status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python fails again as it exits.
        return _PIPE_CLOSED
    return status


def _mend() -> None:
    """Finish or undo what a killed command left."""
    if message := mend():
        tell(message)
    if os.path.isdir(landings_folder()):
        from cltree.conversations.landing.journal import mend_landings

        for message in mend_landings():
            tell(message)
