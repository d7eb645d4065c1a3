"""The shape of the list of turns, without reading any one's files."""

from __future__ import annotations

from typing import NamedTuple

from cltree.turns.records import Records


class Entry(NamedTuple):
    number: int
    is_idle: bool
    """It ran no command and changed no file."""
    begins_conversation: bool
    """The first turn of all does not, as there is nothing to divide it from."""


def outline(records: Records) -> list[Entry]:
    """Newest first. A fork, which backgrounding also makes, goes on with its origin."""
    run, own = records.database.run, records.own
    origins = dict(run("SELECT id, origin FROM conversations WHERE origin != ''").fetchall())
    rows = run(
        "SELECT number, conversation, ended AND is_complete AND conversation != ''"
        f" AND number NOT IN (SELECT turn FROM steps WHERE {own} AND state != 'refused'"
        " AND NOT coalesce(json_extract(details, '$.is_edit'), 0))"
        f" AND NOT EXISTS (SELECT 1 FROM changes WHERE {own} AND turn = number"
        f" AND author NOT IN ('none', 'outside')) FROM turns WHERE {own} ORDER BY number"
    )
    entries, met = [], set[str]()
    for number, conversation, is_idle in rows:
        family = set()
        while conversation and conversation not in family:
            family.add(conversation)
            conversation = origins.get(conversation, "")
        entries.append(Entry(number, bool(is_idle), bool(met and family) and not met & family))
        met |= family
    return entries[::-1]
