"""What the app keeps an eye on, for which it asks a worker."""

from __future__ import annotations

from cltree.review.alarms import Alarm, open_alarms
from cltree.review.files import ChangedFile
from cltree.review.review import Review
from cltree.workspace.checkout import Checkout


def alarms(root: str) -> list[Alarm]:
    return open_alarms(Checkout(root))


def pending_files(root: str) -> list[ChangedFile]:
    """With those that are accepted, and wait for a commit."""
    return Review(Checkout(root)).files()
