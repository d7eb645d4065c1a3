"""Takes an event to the ledger and to the turns."""

from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.hooks.answer import Answer
from cltree.hooks.event import EVENTS, Event
from cltree.hooks.ledger_events import keep_ledger

_TURN_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")


def handle(event: Event, answer: Answer) -> None:
    """Fills in the answer as it goes, so that a later failure loses none of it."""
    if event.name not in EVENTS:
        raise ValueError(f"unknown event {event.name[:80]!r}")
    keep_ledger(event, answer)
    if event.name in _TURN_EVENTS and not event.agent:
        _keep_turns(event, answer)


def _keep_turns(event: Event, answer: Answer) -> None:
    if event.checkout.why_turns_are_off:
        return
    from cltree.turns.events import TurnEvents

    try:
        turns = TurnEvents(event.checkout, event.run, event.conversation)
        turns.handle(event.name, event.text("prompt"), event.text("source"))
    except (CltreeError, OSError) as error:  # Claude must still get the ledger's answer.
        log(f"turns: {error}")
        if event.name != "SessionStart":
            answer.warnings.append(f"this turn is not recorded, so it cannot be restored: {error}")
