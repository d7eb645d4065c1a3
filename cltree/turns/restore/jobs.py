"""Mending, planning and restoring, as the app asks a worker for them."""

from __future__ import annotations

from multiprocessing.connection import Connection
from typing import Any

from cltree.turns.history import History
from cltree.turns.mend import mend
from cltree.turns.restore.plan import Plan
from cltree.workspace.checkout import Checkout


def mend_store(root: str) -> None:
    mend(Checkout(root))


def plan(root: str, number: int, options: dict[str, Any]) -> Plan:
    return History(Checkout(root)).plan_restore(number, **options)


def carry_out(connection: Connection, root: str, plan: Plan) -> int:
    """Sends each new percentage as text, and then the number that undoes it."""
    told = ""

    def tell(share: float) -> None:
        nonlocal told
        if told != (told := f"{share:.0%}"):
            connection.send(told)

    return History(Checkout(root)).restore(plan, tell)
