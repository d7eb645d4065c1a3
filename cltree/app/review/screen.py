"""The review: the changed files in the tree's place, beside the diff of the current one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.fields import TextInput, field_mode
from cltree.app.modes import Handler, Mode
from cltree.app.review.display import Display
from cltree.app.review.pending import PendingFiles
from cltree.app.review.rows import ChangedRows
from cltree.core.errors import CltreeError
from cltree_widgets.file_tree import FileTree, TreeFrame

if TYPE_CHECKING:
    from cltree.review.files import ChangedFile
    from cltree.review.session import Progress

Answers = dict[str, tuple[str, Handler]]
"""By its action, each answer's word and what it does."""
Offer = Callable[[str], tuple[str, Answers]]
_BASES = ("pending", "turn", "run", "head", "branch")
_NEIGHBOURS = (1, 2, -1)
_HINTS = [
    *(("accept_hunk", "accept"), ("reject", "reject"), ("comment", "comment")),
    *(("next_change", "next file"), ("back", "close"), ("send_comments", "send comments")),
    *(("commit", "commit"), ("take_back", "take back"), ("stage", "stage"), ("baseline", "base")),
]


class ReviewScreen(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._display = display = services.get(Display)
        self._pending = services.get(PendingFiles)
        self._list = FileTree()
        self._list.display = False
        self.widgets = [self._list]
        self._base, self._files, self._prepared = "", list["ChangedFile"](), ""
        self._is_warm, self._reason = False, ""
        send = display.send
        self.mode = Mode(
            "review",
            {
                **display.handlers,
                "next_hunk": partial(send, "step_on", 1),
                "previous_hunk": partial(send, "step_on", -1),
                "next_change": partial(display.step, 1, partial(send, "step_file", 1)),
                "previous_change": partial(display.step, -1, partial(send, "step_file", -1)),
                "accept_hunk": partial(self._act, "accept", False),
                "accept_file": partial(self._act, "accept", True),
                "stage": partial(self._act, "stage"),
                "reject": partial(self._ask_to_reject, is_whole=False),
                "reject_file": partial(self._ask_to_reject, is_whole=True),
                "take_back": self._take_back,
                "take_back_key": partial(self._act, "take_back", True),
                "baseline": self._next_base,
                "name_base": self._ask_for_base,
                "review": display.close,
            },
            prompt=lambda: "Review",
            side=self._list,
        )
        display.on_frame.append(self._show)
        self._pending.on_change.append(self._follow_pending)

    def follow(self) -> None:
        self._is_warm = False

    def handle(self, event: object) -> None:
        if (
            isinstance(event, FileTree.RowClicked)
            and event.tree is self._list
            and self.modes.top is self.mode
        ):
            self._display.send("go_to_file", [file.path for file in self._files].index(event.key))

    def open(self, base: str, path: str = "", direction: int = 0) -> None:
        if self.mode not in self.modes:
            self._list.show((), 0, TreeFrame("Review", placeholder="Reading…"))
        self._base, self._prepared, call = base, "", self._display.client.call
        job = partial(call, "begin_review", base, self.conversation.run, path, direction)
        self._display.open(self.mode, "", job, _HINTS, "progress")

    def _show(self, progress: Progress | None) -> None:
        if not progress:
            return
        self._base = progress.base
        self._files = files = self._files if progress.files is None else list(progress.files)
        done = sum(not file.summary.hunks for file in files)
        footer = f"{done:,} of {len(files):,} reviewed" * bool(files)
        frame = TreeFrame(f"Review · {progress.title}", footer, "No changes")
        self._list.show(
            ChangedRows(files), progress.cursor, frame._replace(marks_cursor=True), follow=True
        )
        if self._prepared != self._display.path:
            self._prepared = self._display.path
            self._prepare(self._prepared, _NEIGHBOURS)

    def _prepare(self, path: str, distances: Sequence[int]) -> None:
        """One at a time, so that a key never waits for more."""
        display = self._display
        if distances and display.is_idle and self.mode in self.modes and path == display.path:
            job = partial(display.client.call, "prepare", distances[0])
            display.submit(job, redraws=False, then=lambda _: self._prepare(path, distances[1:]))

    def _follow_pending(self) -> None:
        if self.mode in self.modes:
            self._display.send("refresh")
        elif self._pending.paths and not self._is_warm:  # So that R need not wait for imports.
            self._is_warm, client = True, self._display.client
            client.submit(partial(client.call, "comments"))

    def _act(
        self, method: str, *arguments: object, then: Callable[[object], None] | None = None
    ) -> None:
        def done(answer: object) -> None:
            if then:
                then(answer)
            self._pending.look_again()
            if isinstance(answer, str) and answer:
                self.status.notify(answer)

        self._display.send(method, *arguments, then=done)

    def _ask(self, method: str, *arguments: object, offer: Offer) -> None:
        """The question takes the keyboard at once, and has its words when the viewer answers."""
        actions: dict[str, Handler] = {"no": lambda: self.modes.leave(question)}
        question: Mode = Mode("question", actions, prompt=lambda: "Review")

        def word(answer: object) -> None:
            if question in self.modes:
                text, answers = offer(answer) if isinstance(answer, str) else ("", {})
                for name, (_, handler) in answers.items():
                    actions[name] = partial(answer_with, handler)
                question.hints = [
                    *((n, label) for n, (label, _) in answers.items()),
                    ("no", "cancel"),
                ]
                question.prompt, question.entered_at = lambda: text, self.modes.clock()
                if not text:
                    self.modes.leave(question)
                self.modes.changed()

        def answer_with(handler: Handler) -> None:
            self.modes.leave(question)
            handler()

        self.modes.enter(question)
        self._display.send(method, *arguments, then=word)

    def _ask_to_reject(self, *, is_whole: bool) -> None:
        def reject(reason: str = "") -> None:
            def keep(answer: object) -> None:  # What was typed must not be lost.
                self._reason = reason if isinstance(answer, Exception) else ""

            self._act("reject", reason, then=keep if reason else None)
            self._display.select(False)

        def ask_why() -> None:
            field = self.services.get(TextInput)
            field.ask("Why do you reject it?", self._display.widget, reject, "reject")
            field.offer("Why do you reject it?", self._reason)

        answers: Answers = {"yes": ("reject", reject), "other_way": ("give a reason", ask_why)}
        self._ask("begin_rejection", is_whole, offer=lambda question: (question, dict(answers)))

    def _take_back(self) -> None:
        take_back = partial(self._act, "take_back")

        def offer(act: str) -> tuple[str, Answers]:
            if act == "rejection":
                return "Put the rejected change back?", {"yes": ("put back", take_back)}
            take_back()
            return "", {}

        self._ask("last_act", offer=offer)

    def _next_base(self) -> None:
        name = self._base.partition(":")[0]
        self._try_bases(_BASES[_BASES.index(name) + 1 :] + _BASES[:1] if name in _BASES else _BASES)

    def _try_bases(self, names: Sequence[str]) -> None:
        """The first that can be had. The list stays as it is if none can."""
        call, run, path = self._display.client.call, self.conversation.run, self._display.path

        def job() -> object:
            for name in names[:-1]:
                with suppress(CltreeError):
                    return call("begin_review", name, run, path)
            return call("begin_review", names[-1], run, path)

        self._base, self._prepared = names[0], ""
        self._display.submit(job)

    def _ask_for_base(self) -> None:
        typed = [""]

        def choose() -> None:
            self.modes.leave(field)
            if typed[-1].strip():
                self._try_bases([typed[-1].strip()])

        field = field_mode(
            typed.append,
            {"accept": choose, "cancel": lambda: self.modes.leave(field)},
            hints=(("accept", "compare"), ("cancel", "cancel")),
            prompt=lambda text: f"Compare with: {text}▏",
        )
        self.modes.enter(field)
