"""Takes an event to the ledger and to the turns."""

from cltree.core.database import SET_ASIDE
from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.hooks.answer import Answer
from cltree.hooks.event import EDIT_TOOLS, EVENTS, Event
from cltree.hooks.ledger_events import keep_ledger

_REPORTING = ("PostToolUse", "PostToolUseFailure", "UserPromptSubmit")


def handle(event: Event, answer: Answer) -> None:
    """Fills in the answer as it goes, so that a later failure loses none of it."""
    if event.name not in EVENTS:
        raise ValueError(f"unknown event {event.name[:80]!r}")
    if event.name in ("PreToolUse", "SessionStart"):  # A call that the guard denies is no step.
        keep_ledger(event, answer)
        if not (answer.verdict and answer.verdict.refusal):
            _keep_turns(event, answer)
    else:  # The ledger asks the steps who changed a file.
        _keep_turns(event, answer)
        keep_ledger(event, answer)
    if event.name == "UserPromptSubmit" and not event.agent:
        from cltree.hooks.collision_events import report_collisions

        report_collisions(event, answer)


def _keep_turns(event: Event, answer: Answer) -> None:
    if event.tool == "Read" or event.name in ("InstructionsLoaded", "Notification"):
        return
    from cltree.hooks.turn_events import keep_turns

    try:
        try:
            keep_turns(event)
        except CltreeError as error:  # The new database can still have this turn.
            if event.name != "UserPromptSubmit" or SET_ASIDE not in str(error):
                raise
            keep_turns(event)
        if event.name in _REPORTING and event.tool not in EDIT_TOOLS:
            from cltree.hooks.protected_changes import report_protected_changes

            report_protected_changes(event, answer)
    except (CltreeError, OSError) as error:  # Claude must still get the ledger's answer.
        log(f"turns: {error}")
        if event.name in ("UserPromptSubmit", "Stop"):
            answer.warnings.append(f"this turn is not recorded, so it cannot be restored: {error}")
