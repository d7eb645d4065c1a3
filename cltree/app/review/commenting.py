"""Writing a comment on the lines under the cursor, and putting all of them into the prompt."""

from __future__ import annotations

from cltree.app.feature import Feature, Services
from cltree.app.fields import TextInput
from cltree.app.inserts import InsertController
from cltree.app.review.display import Display


class Commenting(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._display, self._input = services.get(Display), services.get(TextInput)
        self.actions.update(comment=self._comment, send_comments=self._send)

    def _comment(self) -> None:
        def save(text: str) -> None:
            def check(answer: object) -> None:
                if isinstance(answer, Exception):  # What was typed must not be lost.
                    self._input.ask("Comment", self._display.widget, save, "save")
                    self._input.offer("Comment", text)
                elif answer:
                    self.status.notify(str(answer))

            self._display.send("save_comment", text, then=check)
            self._display.select(False)

        def fill_in(answer: object) -> None:
            if isinstance(answer, tuple):
                self._input.offer(f"Comment on {answer[0]}", answer[1])

        self._input.ask("Comment", self._display.widget, save, "save")
        self._display.send("begin_comment", then=fill_in)

    def _send(self) -> None:
        if not (comments := self._display.wait_for("comments")):
            self.status.notify("No comment is open")
            return
        if not self.conversation.expects_hooks:  # Nothing will say when they have arrived.
            self._display.send("drop_comments", [comment.id for comment in comments])
        places = [(self.checkout.path / each.path, each.lines, each.text) for each in comments]
        self.services.get(InsertController).comments(places)
