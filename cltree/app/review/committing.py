"""The question before a commit, and lending the terminal to git for it."""

from __future__ import annotations

from collections.abc import Sequence

from cltree.app.editor import Editor
from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode, movement
from cltree.app.review.display import Display
from cltree.app.review.pending import PendingFiles
from cltree.core.wording import counted
from cltree_widgets.list_overlay import ListOverlay

_PAGE = 10


class Committing(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._display, self._list = services.get(Display), ListOverlay()
        self.widgets = [self._list]
        self.actions["commit"] = self._ask

    def _ask(self) -> None:
        def agree() -> None:
            self.modes.leave(question)
            self._display.send("begin_commit", then=self._commit)

        def offer(files: Sequence[tuple[str, str]] | Exception) -> None:
            if isinstance(files, Exception):
                self.modes.leave(question)
                return
            lines = [[[(path, "none"), (f"  {why}", "dim")]] for path, why in files]
            self._list.show("Commit", len(lines), lines.__getitem__)
            actions["yes"], question.hints = agree, [("yes", "commit"), ("no", "cancel")]
            question.prompt = lambda: f"Commit {counted(len(lines), 'file')}?"
            question.entered_at = self.modes.clock()
            self.modes.changed()

        actions = {
            **movement(self._list.move, lambda: _PAGE),
            "no": lambda: self.modes.leave(question),
        }
        question: Mode = Mode("question", actions, prompt=lambda: "Looking…", cover=self._list)
        self._list.show("Commit", 0, lambda place: [])
        self.modes.enter(question)
        self._display.send("to_commit", then=offer)

    def _commit(self, command: Sequence[str] | Exception) -> None:
        from cltree.review.commit import run_telling

        if not isinstance(command, Exception):
            outcome = run_telling(command, self.services.get(Editor).lend_terminal)
            call, pending = self._display.client.call, self.services.get(PendingFiles)
            self._display.submit(lambda: call("finish_commit", *outcome))
            pending.look_again()
