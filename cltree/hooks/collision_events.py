"""What a prompt tells Claude of the other checkouts."""

from cltree.claude.ledger.outside_changes import LONGEST_CONTEXT
from cltree.conversations.collisions.notices import tell_collisions
from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.hooks.answer import Answer
from cltree.hooks.event import Event


def report_collisions(event: Event, answer: Answer) -> None:
    """After the ledger's own transaction, as other hooks must not wait for git."""
    room = LONGEST_CONTEXT - len(answer.context.encode("utf-16-le")) // 2
    try:
        answer.tell(tell_collisions(event.checkout, event.conversation, room))
    except CltreeError as error:
        log(f"collisions: {error}")
