"""A hook's payload, checked."""

import os
from functools import cached_property

from cltree.claude.job import current_run
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import checkout_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.claude.shell.model import Effects

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "StopFailure"),
    *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("SubagentStart", "SubagentStop", "InstructionsLoaded", "Notification"),
)


class Event:
    def __init__(self, payload: object, heard_at: int = 0) -> None:
        """`heard_at` is about when Claude Code started the hook."""
        self._payload, self.heard_at = _table(payload), heard_at
        self.name = self.text("hook_event_name")
        self.conversation = self.text("session_id")
        if not (self.name and self.conversation):
            raise ValueError("the event has no name or no session_id")
        # The cwd moves, so it comes second. CLTREE_PROJECT may be inherited from another project.
        root = os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")
        if not root:
            raise ValueError("the event has no cwd, and CLAUDE_PROJECT_DIR is not set")
        self.checkout = Checkout(checkout_root(root, self.text("cwd") or root))
        self.run = current_run(self.checkout.root)
        self.agent = self.text("agent_id")
        self.folder = self.text("cwd") or self.checkout.root
        self.tool = self.text("tool_name")
        self.call = self.text("tool_use_id") or self.tool
        self.tool_input = _table(self._payload.get("tool_input"))
        self.tool_response = _table(self._payload.get("tool_response"))
        milliseconds = self._payload.get("duration_ms")
        self.duration = int(milliseconds * 10**6) if isinstance(milliseconds, int | float) else None
        path = self.tool_input.get("file_path") or self.tool_input.get("notebook_path")
        is_file_tool = self.tool in (*EDIT_TOOLS, "Read")
        self.path = self.resolve(path.strip()) if is_file_tool and isinstance(path, str) else None

    @property
    def command(self) -> str:
        """Only one that is in the shell's own language."""
        command = self.tool_input.get("command") if self.tool in ("Bash", "Monitor") else None
        return command if isinstance(command, str) else ""

    @cached_property
    def effects(self) -> "Effects":
        from cltree.claude.shell.effects import effects_of

        return effects_of(self.command, self.folder)

    def value(self, name: str) -> object:
        return self._payload.get(name)

    def text(self, name: str) -> str:
        value = self._payload.get(name)
        return value if isinstance(value, str) else ""

    def whole_text(self) -> str | None:
        """The file as a Write left it or a Read showed it, unless that was a part."""
        report = (
            self.tool_response if self.tool == "Write" else _table(self.tool_response.get("file"))
        )
        text = report.get("content")
        is_whole = report.get("numLines") == report.get("totalLines")
        return text if is_whole and isinstance(text, str) else None

    def resolve(self, path: str) -> str:
        """As Claude Code does: ``..`` goes by the spelling, before any link is followed."""
        return os.path.normpath(os.path.join(self.folder, os.path.expanduser(path)))


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
