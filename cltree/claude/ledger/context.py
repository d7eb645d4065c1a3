"""Keeps the ledger true to the model's context, where no hook says: mentions, rewinds and forks."""

from __future__ import annotations

from cltree.claude import job
from cltree.claude.ledger import history
from cltree.claude.ledger.activity import note_activity
from cltree.claude.ledger.fingerprints import fingerprint
from cltree.claude.ledger.reads import Reads, ledger_key
from cltree.claude.transcript import Message, messages_after
from cltree.core.database import Database


class Context:
    def __init__(self, ledger: Database, conversation: str, transcript: str) -> None:
        self._ledger, self._id, self._transcript = ledger, conversation, transcript
        self._reads = Reads(ledger, conversation)

    def catch_up(self, prompt_id: str) -> bool:
        """Apply what is new in the transcript. Gives whether it has come as far as this prompt."""
        query = "SELECT transcript_offset, prompt, origin FROM conversations WHERE id = ?"
        start, prompt, origin = self._ledger.run(query, self._id).fetchone() or (0, "", None)
        messages, offset = messages_after(self._transcript, start)
        query = "SELECT coalesce(max(sent), 0) FROM prompts WHERE conversation = ?"
        (prompted,) = self._ledger.run(query, self._id).fetchone() if messages else (0,)
        if not (prompted or origin) and (origin := self._holder_of(messages)):
            note_activity(self._ledger, self._id)
            history.inherit(self._ledger, self._id, origin)
        for message in messages:
            prompt = message.prompt_id or prompt
            prompted = message.sent if message.is_prompt else prompted
            # An attachment is dated just before its prompt, but goes with it at a rewind.
            self._apply(message, max(message.sent, prompted))
        if offset != start:
            note_activity(self._ledger, self._id, transcript_offset=offset, prompt=prompt)
        query = "SELECT 1 FROM reads WHERE conversation = ? AND agent = '' AND doubted_since"
        is_doubted = self._ledger.run(query, self._id).fetchone()
        return not prompt_id or (prompt == prompt_id and not is_doubted)

    def may_wait(self, prompt_id: str) -> bool:
        """Once for each prompt, and not for a transcript that nothing has ever come of."""
        query = "SELECT waited_for, prompt FROM conversations WHERE id = ?"
        waited_for, prompt = self._ledger.run(query, self._id).fetchone() or ("", "")
        note_activity(self._ledger, self._id, waited_for=prompt_id)
        return bool(waited_for != prompt_id and (prompt or not waited_for))

    def fork(self, run: str) -> None:
        """Take over what the conversation read under the id that it had before."""
        query = "SELECT id FROM conversations WHERE run = ? AND id != ? ORDER BY seen DESC"
        (before,) = self._ledger.run(query, run, self._id).fetchone() or ("",)
        messages = messages_after(self._transcript, 0)[0]
        origin = (
            ("" if before else job.moved_from())
            or next((each.forked_from for each in reversed(messages) if each.forked_from), "")
            or self._holder_of(messages)
            or (before if run or not self._transcript else "")
        )
        if origin and origin != self._id:
            history.inherit(self._ledger, self._id, origin)

    def _holder_of(self, messages: list[Message]) -> str:
        """A fork's transcript begins with a copy of its origin's, ids and all."""
        query = (
            "SELECT conversation FROM prompts AS p WHERE id = ? AND conversation != ?"
            " AND sent = (SELECT max(sent) FROM prompts WHERE conversation = p.conversation)"
        )
        for message in (each for each in reversed(messages) if each.is_prompt):
            if row := self._ledger.run(query, message.id, self._id).fetchone():
                return str(row[0])
        return ""

    def _apply(self, message: Message, at: int) -> None:
        # After a rewind, the next message hangs where the first dropped prompt did.
        place = "FROM prompts WHERE conversation = ? AND parent = ? AND id != ? AND sent < ?"
        values = self._id, message.parent, message.id, message.sent
        if dropped := self._ledger.run(f"SELECT sent {place}", *values).fetchone():
            history.rewind(self._ledger, self._id, dropped[0], message.sent)
            statement = "DELETE FROM prompts WHERE conversation = ? AND sent BETWEEN ? AND ?"
            self._ledger.run(statement, self._id, dropped[0], message.sent)
        if message.is_prompt:
            row = self._id, message.parent, message.id, message.sent
            self._ledger.run("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?)", *row)
        elif message.is_reply:
            history.withdraw_mentions(self._ledger, self._id, before=message.sent)
        for path, response in message.files:
            self._reads.note_response(path, response, at=at)
        for path, text in message.memories:
            data = fingerprint(ledger_key(path)).data
            if data is not None and data.split() == text.encode(errors="replace").split():
                self._reads.note_read(path, at=at, is_memory=True)
