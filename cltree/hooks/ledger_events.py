"""What each event does to the ledger, and what Claude is answered."""

import os
import time

from cltree.claude.ledger import history, notifier
from cltree.claude.ledger.activity import note_activity, prune
from cltree.claude.ledger.reads import FRESH, UNREAD, Reads, ledger_key, look_for_changes
from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.core.wording import printable
from cltree.hooks.answer import Answer
from cltree.hooks.event import EDIT_TOOLS, Event
from cltree.hooks.states import note_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.claude.guard.checks import ToolCheck, Verdict
    from cltree.claude.ledger.shell_calls import ShellCall
    from cltree.turns.authorship import Authors

_EMPTYING_SOURCES = ("startup", "clear", "compact")
_WITHOUT_MEMORY = ("Explore", "Plan")
_AFTER_THE_PROMPT = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart", "Stop")
_TRANSCRIPT_SECONDS, _POLL_SECONDS = 1.0, 0.03
_UNCONFIRMED = "it was mentioned, but the transcript does not show that Claude got it"


def keep_ledger(event: Event, answer: Answer) -> None:
    if event.name not in _HANDLERS:
        return
    check = _tool_check(event)
    if event.name == "PreToolUse" and event.command and event.effects.writes:
        from cltree.claude.guard.shell_check import check_command

        answer.verdict = check_command(event.checkout.root, event.effects)
    try:
        _follow_transcript(event)
        with event.checkout.database(writes=True) as ledger:
            handler = Handler(event, ledger, check, answer.verdict)
            note_activity(ledger, event.conversation, run=event.run, checkout=event.checkout.id)
            if not event.agent:
                note_activity(ledger, event.conversation, folder=ledger_key(event.folder))
            note_state(ledger, event)
            context = _HANDLERS[event.name](handler)
    except CltreeError as error:
        log(f"hook: {error}")
        if check:
            answer.verdict = check.verdict_without_ledger(str(error))
        elif event.name == "UserPromptSubmit":
            answer.warnings.append(f"Claude is not told of outside changes: {error}")
        return
    answer.tell(context)
    answer.verdict = handler.verdict
    notifier.notify(event.run)


def _follow_transcript(event: Event) -> None:
    """Claude Code writes it a moment late, so the first hook after a quick reply waits for it."""
    transcript = event.text("transcript_path")
    is_main = not event.agent or event.name == "SubagentStart"
    if not transcript or not is_main or event.name in ("SessionStart", "InstructionsLoaded"):
        return
    from cltree.claude.ledger.context import Context

    prompt_id = event.text("prompt_id") if event.name in _AFTER_THE_PROMPT else ""
    until = 0.0
    while True:
        with event.checkout.database(writes=True) as ledger:
            context = Context(ledger, event.conversation, transcript)
            if context.catch_up(prompt_id) or not (until or context.may_wait(prompt_id)):
                return
        until = until or time.monotonic() + _TRANSCRIPT_SECONDS
        if time.monotonic() > until:
            return
        time.sleep(_POLL_SECONDS)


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

    def __init__(
        self, event: Event, ledger: Database, check: "ToolCheck | None", verdict: "Verdict | None"
    ) -> None:
        self._event, self._ledger, self._check, self.verdict = event, ledger, check, verdict
        self._authors: Authors | None = None
        query = "SELECT folder FROM conversations WHERE id = ?"
        row = ledger.run(query, event.conversation).fetchone()
        self._earlier_folder: bytes = row[0] if row else b""
        self._reads = Reads(ledger, event.conversation, event.agent)
        self._key = ledger_key(event.path) if event.path else None

    def start_session(self) -> str | None:
        event, source = self._event, self._event.text("source")
        if source == "compact":
            from cltree.conversations.collisions.reliance import keep_through_compaction

            keep_through_compaction(self._ledger, event.conversation)
        if source in _EMPTYING_SOURCES:
            self._reads.forget(of_subagents=source != "compact" and not event.agent)
        elif source == "fork":
            from cltree.claude.ledger.context import Context

            Context(self._ledger, event.conversation, event.text("transcript_path")).fork(event.run)
        prune(self._ledger)
        return None

    def start_subagent(self) -> str | None:
        event, kind = self._event, self._event.text("agent_type")
        if kind not in _WITHOUT_MEMORY:
            history.hand_to_subagent(
                self._ledger, event.conversation, event.agent, is_fork=kind == "fork"
            )
        return None

    def load_instructions(self) -> str | None:
        if os.path.isfile(path := self._event.resolve(self._event.text("file_path"))):
            self._reads.note_read(path, is_memory=True)
        return None

    def stop(self) -> str | None:
        self._look_for_changes()
        return None

    def submit_prompt(self) -> str | None:
        from cltree.claude.comments import close_those_in
        from cltree.claude.ledger.notices import take_notices
        from cltree.claude.ledger.outside_changes import mentioned_files, tell_outside_changes

        event = self._event
        self._look_for_changes()
        for path, lines in mentioned_files(event.text("prompt"), event.resolve):
            self._reads.note_mention(path, lines, is_doubted=bool(event.text("transcript_path")))
        close_those_in(self._ledger, event.checkout.id, event.text("prompt"))
        told = take_notices(self._ledger, event.conversation, event.checkout.id, self._reads)
        return tell_outside_changes(
            self._reads, event.checkout.root, os.path.realpath(event.folder), told
        )

    def before_tool(self) -> str | None:
        event = self._event
        if event.path and self._check:
            knowledge = self._knowledge(event.path)
            doubt = _UNCONFIRMED if self._reads.is_doubted(event.path) else None
            unread = self._reads.unread_lines(event.path)
            self.verdict = self._check.verdict(knowledge, unread, doubt)
        if self.verdict and self.verdict.refusal:
            name = os.path.basename(event.path or "a protected path")
            refusal = f"The guard refused Claude's {event.tool} of {printable(name)}"
            note_activity(self._ledger, event.conversation, refusal=f"{time.time_ns()} {refusal}")
            return None
        if self._check:
            note_activity(self._ledger, event.conversation, file=self._key)
        elif event.tool == "Read":
            return None
        elif event.command and event.tool == "Bash":
            self._shell_call().start(event.folder, event.effects)
        self._look_for_changes(event.path)
        return None

    def after_tool(self) -> str | None:
        event, has_worked = self._event, self._event.name == "PostToolUse"
        if event.path and has_worked:
            note_activity(self._ledger, event.conversation, file=self._key)
        if event.tool == "Read":
            return self._after_read(event.path) if event.path and has_worked else None
        if event.tool not in EDIT_TOOLS:
            self._look_for_changes()
            if event.tool == "Bash" and event.command:
                self._after_command(succeeded=has_worked)
        elif event.path and has_worked:
            self._after_edit(event.path)
        return None

    def _knowledge(self, path: str) -> str:
        event, knowledge = self._event, self._reads.knowledge(path)
        if knowledge != UNREAD or event.agent or not os.path.isfile(path):
            return knowledge
        from cltree.claude.ledger.creations import is_own_creation

        if is_own_creation(self._ledger, event.checkout, event.conversation, ledger_key(path)):
            self._reads.note_read(path)
            return FRESH
        return UNREAD

    def _shell_call(self) -> "ShellCall":
        from cltree.claude.ledger.shell_calls import ShellCall

        event = self._event
        return ShellCall(self._ledger, event.conversation, event.agent, event.call, event.command)

    def _after_command(self, *, succeeded: bool) -> None:
        from cltree.claude.ledger.shell_calls import output_shown

        event = self._event
        # This event's folder is the one after the command's own cd.
        may_have_moved = self._earlier_folder and not event.agent and "cd " in event.command
        folder = os.fsdecode(self._earlier_folder) if may_have_moved else event.folder
        output = output_shown(event.tool_response, event.text("error"))
        self._shell_call().end(folder, output, succeeded=succeeded)

    def _after_read(self, path: str) -> str | None:
        was_skipped = self._event.tool_response.get("type") == "file_unchanged"
        if was_skipped and self._reads.knowledge(path) != FRESH:
            return "This file may have changed. Read it again with another offset or limit."
        if not was_skipped:
            self._reads.note_response(path, self._event.tool_response)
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
        from cltree.claude.guard.checks import edits_in

        self._reads.note_edit(
            path,
            original=original if isinstance(original, str) else None,
            edits=[(edit.old, edit.new) for edit in edits_in(event.tool_input)],
        )

    def _look_for_changes(self, path: str | None = None) -> None:
        look_for_changes(self._ledger, self._event.conversation, self._is_own, path)

    def _is_own(self, agent: str, path: str) -> bool | None:
        from cltree.turns.authorship import Authors
        from cltree.turns.records import Records

        event = self._event
        records = Records(event.checkout, self._ledger)
        self._authors = self._authors or Authors(records, [event.conversation], self._last_prompt)
        is_own = self._authors.is_by(agent, path)
        return bool(is_own) if event.name == "UserPromptSubmit" else is_own

    @property
    def _last_prompt(self) -> int:
        """All that changed earlier was looked at then."""
        query = "SELECT started FROM turns WHERE conversation = ? ORDER BY 1 DESC LIMIT 1, 1"
        return next((at for (at,) in self._ledger.run(query, self._event.conversation)), 0)


_HANDLERS = {
    "SessionStart": Handler.start_session,
    "InstructionsLoaded": Handler.load_instructions,
    "SubagentStart": Handler.start_subagent,
    "UserPromptSubmit": Handler.submit_prompt,
    "PreToolUse": Handler.before_tool,
    "PostToolUse": Handler.after_tool,
    "PostToolUseFailure": Handler.after_tool,
    "Stop": Handler.stop,
    "StopFailure": Handler.stop,
    "Notification": lambda handler: None,
    "SubagentStop": Handler.stop,
    "SessionEnd": Handler.stop,
}
