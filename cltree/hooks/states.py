"""What an event says of its conversation's state, for when the supervisor cannot."""

from cltree.core.database import Database
from cltree.hooks.event import Event

_STATES = {
    "UserPromptSubmit": "working",
    "PreToolUse": "working",
    "PostToolUse": "working",
    "PostToolUseFailure": "working",
    "Stop": "done",
    "StopFailure": "error",
    "SessionEnd": "ended",
}
_DIALOGS = ("permission_prompt", "elicitation_dialog")


def note_state(ledger: Database, event: Event) -> None:
    def change(state: str, condition: str = "1") -> None:
        statement = f"UPDATE conversations SET state = ? WHERE id = ? AND {condition}"
        ledger.run(statement, state, event.conversation)

    kind = event.text("notification_type")
    if kind in _DIALOGS:
        change("blocked")
    elif kind == "idle_prompt":  # No other event follows Esc.
        change("idle", "state IN ('working', 'blocked')")
    elif event.agent:  # A subagent may outlast the turn. Its call's end only closes a dialog.
        if event.name.startswith("PostToolUse"):
            change("working", "state = 'blocked'")
    elif event.name in _STATES:
        change(_STATES[event.name])
    elif event.name == "SessionStart" and event.text("source") != "compact":
        from cltree.turns.recording.background import Background

        statement = "UPDATE conversations SET state = 'idle', process = ? WHERE id = ?"
        ledger.run(statement, Background(event.run).claude, event.conversation)
