"""What each event does to the turns and their steps."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from cltree.claude.shell.model import Effects
from cltree.hooks.event import EDIT_TOOLS, SHELL_TOOLS, Event
from cltree.turns.recording.calls import Call, Outcome
from cltree.turns.recording.events import Speaker, TurnEvents

_WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree")
_ANYTHING = Effects(may_write_more=True, may_remove=True)


def keep_turns(event: Event) -> None:
    who = event.run, event.conversation, event.agent
    speaker = Speaker(*who, event.text("prompt_id"), event.text("transcript_path"))
    turns = TurnEvents(event.checkout, speaker)
    match event.name:
        case "PreToolUse" if call := _call(event):
            turns.before_call(call._replace(checks=_checks(event)))
        case "PostToolUse" | "PostToolUseFailure" if call := _call(event):
            turns.after_call(call, _outcome(event))
        case "PermissionRequest":
            turns.open_dialog()
        case "PostToolBatch":
            turns.after_batch(_ids(event, "tool_calls", "tool_use_id"))
        case "Stop" | "StopFailure" | "SubagentStop":
            turns.stop(
                _ids(event, "background_tasks", "id"),
                event.text("last_assistant_message"),
                is_timely=True,
            )
        case "SessionEnd":
            turns.stop(None)
        case _ if event.checkout.why_turns_are_off:  # Its steps still tell who changed a file.
            turns.after_batch()
        case "PostToolUse" if event.tool in _WORKTREE_TOOLS:
            turns.enter_checkout()
        case "SubagentStart":
            turns.start_agent()
        case "SessionStart" if not event.agent:
            turns.start_session(replaces=event.text("source") in ("clear", "resume"))
        case "UserPromptSubmit" if not event.agent:
            turns.submit_prompt(event.text("prompt"))


def _call(event: Event) -> Call | None:
    command = event.tool_input.get("command")
    if event.tool in EDIT_TOOLS and event.path:
        path = os.path.realpath(event.path)
        summary = path.removeprefix(os.path.join(event.checkout.root, ""))
        effects = Effects(writes=[(path, ())])
    elif event.tool in SHELL_TOOLS and isinstance(command, str):
        summary, effects = command, event.effects if event.command else _ANYTHING
    elif event.tool in SHELL_TOOLS or event.tool.startswith("mcp__"):
        summary, effects = event.tool, _ANYTHING
    else:
        return None
    is_edit = event.tool in EDIT_TOOLS
    return Call(
        event.call, event.agent, event.tool, summary, effects, is_edit, event.text("prompt_id")
    )


def _checks(event: Event) -> Sequence[Sequence[object]]:
    """Told before the command runs, since its own ``cd`` moves the folder of later events."""
    if not event.command:
        return ()
    from cltree.claude.shell.checks import checks_of
    from cltree.settings.checks import named_checks

    return checks_of(event.command, event.folder, named_checks(event.checkout.settings_path))


def _outcome(event: Event) -> Outcome:
    response, status = event.tool_response, None
    task = response.get("backgroundTaskId") or response.get("taskId")
    if event.tool in SHELL_TOOLS and not task:
        failure = re.match(r"Exit code (\d{1,3})\b", event.text("error"))
        status = int(failure[1]) if failure else 0 if event.name == "PostToolUse" else None
    replaced = response.get("originalFile") or response.get("original_file")
    streams = response.get("stdout"), response.get("stderr"), event.text("error")
    # Claude Code reports status 1 as a success where it takes that for grep's "no match".
    doubts = response.get("returnCodeInterpretation"), response.get("interrupted")
    return Outcome(
        event.heard_at,
        event.duration,
        status,
        task if isinstance(task, str) and event.tool in SHELL_TOOLS else "",
        replaced if isinstance(replaced, str) else None,
        event.name == "PostToolUseFailure",
        output="\n".join(text for text in streams if text and isinstance(text, str)),
        is_status_sure=not (any(doubts) or event.value("is_interrupt")),
    )


def _ids(event: Event, field: str, key: str) -> list[str] | None:
    items = event.value(field)
    if not isinstance(items, list):
        return None
    return [str(item.get(key)) for item in items if isinstance(item, dict)]
