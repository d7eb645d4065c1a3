"""What each event does to the ledger, and what Claude is answered."""

import os
import time

from cltree.claude.ledger import notifier
from cltree.claude.ledger.activity import note_activity, prune
from cltree.claude.ledger.reads import FRESH, Reads, ledger_key, look_for_changes
from cltree.claude.ledger.tool_runs import SHELL_TOOLS, ToolRuns
from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.hooks.answer import Answer
from cltree.hooks.event import EDIT_TOOLS, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.claude.guard.checks import ToolCheck, Verdict

_EMPTYING_SOURCES = ("startup", "clear", "compact")


def keep_ledger(event: Event, answer: Answer) -> None:
    if event.name not in _HANDLERS:
        return
    check = _tool_check(event)
    try:
        with event.checkout.database(writes=True) as ledger:
            note_activity(ledger, event.conversation, run=event.run, checkout=event.checkout.id)
            if not event.agent:
                note_activity(ledger, event.conversation, folder=ledger_key(event.folder))
            handler = Handler(event, ledger, check)
            context = _HANDLERS[event.name](handler)
    except CltreeError as error:
        log(f"hook: {error}")
        if check:
            answer.verdict = check.verdict_without_ledger(str(error))
        elif event.name == "UserPromptSubmit":
            answer.warnings.append(f"Claude is not told of outside changes: {error}")
        return
    answer.context, answer.verdict = context, handler.verdict
    notifier.notify(event.run)


def _tool_check(event: Event) -> "ToolCheck | None":
    if event.name != "PreToolUse" or (event.tool and event.tool not in EDIT_TOOLS):
        return None
    if not event.path:
        raise ValueError("the event names no tool or no file")
    from cltree.claude.guard.checks import ToolCheck
    from cltree.claude.guard.policy import Policy

    return ToolCheck(Policy(event.checkout.root), event.tool, event.tool_input, event.path)


class Handler:
    """Each method for an event gives the text that Claude is to be told, if any."""

    def __init__(self, event: Event, ledger: Database, check: "ToolCheck | None") -> None:
        self._event, self._ledger, self._check = event, ledger, check
        self.verdict: Verdict | None = None
        self._reads = Reads(ledger, event.conversation, event.agent)
        self._tools = ToolRuns(ledger, event.conversation, event.agent)
        self._key = ledger_key(event.path) if event.path else None

    def start_session(self) -> str | None:
        if self._event.text("source") in _EMPTYING_SOURCES:
            self._reads.forget()
        prune(self._ledger)
        return self.stop()

    def stop(self) -> str | None:
        self._tools.drop_unfinished()
        return None

    def submit_prompt(self) -> str | None:
        from cltree.claude.ledger.outside_changes import mentioned_files, tell_outside_changes

        event = self._event
        # An interrupted subagent's Bash would otherwise own every later change.
        self._tools.drop_unfinished(of_subagents=True)
        self._look_for_changes()
        for path in mentioned_files(event.text("prompt"), event.resolve):
            self._reads.note_mention(path, self._tools.shell_ended_in)
        return tell_outside_changes(
            self._reads, event.checkout.root, os.path.realpath(event.folder)
        )

    def before_tool(self) -> str | None:
        event, knowledge = self._event, None
        self._tools.drop_unfinished()
        if event.path and self._check:
            knowledge = self._reads.knowledge(event.path)
            self.verdict = self._check.verdict(knowledge)
            if self.verdict.refusal:
                name = os.path.basename(event.path).encode(errors="replace").decode()
                refusal = f"{time.time_ns()} {event.tool} of {name}"
                note_activity(self._ledger, event.conversation, refusal=refusal)
                return None
            note_activity(self._ledger, event.conversation, file=self._key)
        elif event.tool == "Read":
            return None
        if event.path or event.tool in SHELL_TOOLS:
            self._look_for_changes(event.path)
        self._tools.start(event.call, event.tool, self._key, knowledge == FRESH)
        return None

    def after_tool(self) -> str | None:
        event, has_worked = self._event, self._event.name == "PostToolUse"
        if event.path and has_worked:
            note_activity(self._ledger, event.conversation, file=self._key)
        if event.tool == "Read":
            return self._after_read(event.path) if event.path and has_worked else None
        self._tools.correct_start(event.call, event.tool, self._key, event.duration)
        if event.tool in SHELL_TOOLS:
            self._look_for_changes()
        elif event.path and has_worked:
            self._after_edit(event.path)
        self._tools.end(event.call)
        return None

    def _after_read(self, path: str) -> str | None:
        was_skipped = self._event.tool_response.get("type") == "file_unchanged"
        if was_skipped and self._reads.knowledge(path) != FRESH:
            return "This file may have changed. Read it again with another offset or limit."
        self._reads.note_read(path, shown=self._event.whole_text())
        return None

    def _after_edit(self, path: str) -> None:
        event = self._event
        if event.tool == "Write":
            self._reads.note_read(path, shown=event.whole_text())
            return
        original = event.tool_response.get("originalFile")
        if event.tool_input.get("old_string") == "" and not original:  # It made the file.
            self._reads.note_read(path)
            return
        self._reads.note_edit(
            path,
            was_fresh=self._tools.was_fresh(event.call),
            original=original if isinstance(original, str) else None,
        )

    def _look_for_changes(self, path: str | None = None) -> None:
        since = self._tools.shell_running_since()
        look_for_changes(self._ledger, self._event.conversation, own_since=since, path=path)


_HANDLERS = {
    "SessionStart": Handler.start_session,
    "UserPromptSubmit": Handler.submit_prompt,
    "PreToolUse": Handler.before_tool,
    "PostToolUse": Handler.after_tool,
    "PostToolUseFailure": Handler.after_tool,
    "Stop": Handler.stop,
    "SubagentStop": Handler.stop,
    "SessionEnd": Handler.stop,
}
