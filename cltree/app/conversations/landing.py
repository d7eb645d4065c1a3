"""Landing a conversation: the question, the progress, and what is offered afterwards."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import chop_cells

from cltree.app.conversations.agents import find_claude
from cltree.app.feature import Feature, Services
from cltree.app.fields import LONGEST_LINE, field_mode
from cltree.app.inserts import InsertController
from cltree.app.modes import Handler, Mode, movement
from cltree.app.panel import Panel
from cltree.app.review.screen import Answers, ReviewScreen
from cltree.claude.conversation import Conversation
from cltree.claude.launch import Launch
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, printable_line
from cltree.core.worker import Worker, run_in_worker
from cltree_widgets.list_overlay import ListOverlay

if TYPE_CHECKING:
    from cltree.conversations.landing.removal import Outlook
    from cltree.conversations.landing.result import Result

_JOBS = "cltree.conversations.landing.jobs"
_FILES_SHOWN = 200
Opener = Callable[[], Awaitable[Conversation | None]]


@dataclass
class _Attempt:
    listed: Listed
    open_conversation: Opener
    root: str
    claude: Launch | None
    main: str = ""
    onto: str = ""
    check: str = ""


class Landing(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._list = ListOverlay()
        self.widgets = [self._list]
        self._tasks: set[asyncio.Task[None]] = set()  # They go on when another pane is shown.
        self._running: tuple[str, asyncio.Task[None]] | None = None
        self._progress = self._typed_check = ""
        self._unseen: dict[str, tuple[str, Handler]] = {}
        """By conversation, results that came while the keyboard was elsewhere."""

    def follow(self) -> None:
        unseen = [headline for headline, _ in self._unseen.values()]
        self.status.show("landing", self._progress or ", ".join(unseen))

    def stop(self) -> None:
        for task in self._tasks:  # The next command mends one that was cut short.
            task.cancel()

    def land(self, listed: Listed, open_conversation: Opener) -> None:
        if self._running:
            name, task = self._running
            lines = [f"{name} is being landed."]
            self._ask(f"Stop landing {name}?", lines, {"yes": ("stop", task.cancel)})
        elif unseen := self._unseen.pop(listed.id, None):
            self.follow()
            unseen[1]()
        else:
            project, claude = self.conversation.project, None
            with suppress(CltreeError):  # Only removing its worktree needs that.
                claude = find_claude(project.path, self.services.settings)
            self._look(_Attempt(listed, open_conversation, self.checkout.root, claude))

    def _look(self, attempt: _Attempt) -> None:
        """The question takes the keyboard at once, so that no key meant for it goes elsewhere."""
        actions = {"no": lambda: self.modes.leave(looking)}
        looking: Mode = Mode("question", actions, prompt=lambda: "Looking…")
        self.modes.enter(looking)

        async def look() -> None:
            try:
                found = await run_in_worker(f"{_JOBS}:look", attempt.root, attempt.listed)
            except CltreeError as error:
                raise CltreeError(f"Cannot land {attempt.listed.name}: {error}") from None
            finally:
                is_wanted = self.modes.top is looking
                self.modes.leave(looking)
            attempt.main, attempt.onto, saved = found
            attempt.check = saved or self._typed_check
            if is_wanted:
                self._confirm(attempt)

        self._start(look())

    def _confirm(self, attempt: _Attempt) -> None:
        name, onto = attempt.listed.name, attempt.onto
        lines = [f"{name} is merged with {onto} in a hub.", ""]
        type_one = partial(self._ask_for_check, attempt)
        answers: Answers = {"yes": ("yes", type_one)}
        if attempt.check:
            lines += [f"{onto} moves only if this passes there:", *f"$ {attempt.check}".split("\n")]
            answers = {"yes": ("land", partial(self._begin, attempt))}
            answers["other_way"] = ("another check", type_one)
        else:
            lines += ["No check is saved for this project, so you are asked for one next."]
        self._ask(f"Land {name} on {onto}?", lines, answers)

    def _ask_for_check(self, attempt: _Attempt) -> None:
        typed = [""]

        def accept() -> None:
            if len(typed[-1]) >= LONGEST_LINE:  # Half a command must not be run.
                raise CltreeError("That is too long to type here; save it as the project's check")
            self.modes.leave(field)
            attempt.check = self._typed_check = typed[-1].strip()
            if attempt.check:
                self._begin(attempt)
            else:
                answers: Answers = {"yes": ("land", partial(self._begin, attempt))}
                self._ask("Land with no check?", ["Nothing will test the merge."], answers)

        field = field_mode(
            typed.append,
            {"accept": accept, "cancel": lambda: self.modes.leave(field)},
            hints=(("accept", "run it"), ("cancel", "cancel")),
            prompt=lambda text: f"Check: {text}▏",
        )
        self.modes.enter(field)

    def _begin(self, attempt: _Attempt, is_committed_only: bool = False) -> None:
        self._running = attempt.listed.name, self._start(self._run(attempt, is_committed_only))

    async def _run(self, attempt: _Attempt, is_committed_only: bool) -> None:
        loop, worker, listed = asyncio.get_running_loop(), Worker("landing"), attempt.listed
        task, started_in = asyncio.current_task(), self.modes.top

        def progress(text: str) -> None:
            if self._running and self._running[1] is task:
                self._progress = printable(f"landing {listed.name}: {text}")
                self.follow()

        def work() -> tuple[Result, Outlook]:
            arguments = attempt.root, listed, attempt.claude, attempt.check, is_committed_only
            try:
                connection = worker.connect(f"{_JOBS}:run", *arguments)
                while connection.poll(None) and isinstance(answer := connection.recv(), str):
                    with suppress(RuntimeError):  # The app has ended.
                        loop.call_soon_threadsafe(progress, answer)
            except (OSError, EOFError):
                raise CltreeError(f"The landing of {listed.name} stopped") from None
            if isinstance(answer, CltreeError):
                raise answer
            found: tuple[Result, Outlook] = answer
            return found

        progress("starting")
        try:
            result, outlook = await asyncio.wrap_future(worker.submit(work))
        except (CltreeError, asyncio.CancelledError):
            loop.run_in_executor(None, _stop_and_mend, worker)
            raise
        else:
            loop.run_in_executor(None, worker.stop)
        finally:
            self._running, self._progress = None, ""
            self.follow()
        self._conclude(attempt, result, outlook, started_in)

    def _conclude(
        self, attempt: _Attempt, result: Result, outlook: Outlook, started_in: Mode | None
    ) -> None:
        offer: Handler | None = None
        why_it_stays = outlook.why_it_stays
        if result.status in ("conflict", "failed"):
            offer = partial(self._offer_cause, attempt, result)
        elif result.status == "uncommitted":
            offer = partial(self._offer_review, attempt, result)
        elif result.worktree and not (result.error or why_it_stays):
            offer = partial(self._offer_removal, attempt, result, outlook.must_stop)
        if offer and started_in and self.modes.top is started_in:
            offer()
            return
        if offer:  # It must not take the keyboard from whoever has it now.
            headline = f"{result.name} {'did not land' if result.error else 'has landed'}"
            self._unseen[attempt.listed.id] = printable(headline), offer
            self.follow()
        notes = [*result.warnings, *[f"its worktree stays, as {why_it_stays}"] * bool(why_it_stays)]
        text = "; ".join([result.summary, *notes])
        self.status.notify(printable(text), warning=bool(result.error or result.warnings))

    def _offer_cause(self, attempt: _Attempt, result: Result) -> None:
        async def insert() -> None:
            if await self._open(attempt):
                self.services.get(InsertController).text("The cause", lambda _: result.as_prompt)

        lines = ["Nothing has changed.", "", *result.as_prompt.split("\n")]
        answers: Answers = {"yes": ("insert", lambda: self._start(insert()))}
        answers["other_way"] = ("land again", partial(self._look, attempt))
        self._ask(f"{result.name} did not land. Insert the cause?", lines, answers, is_at_end=True)

    def _offer_review(self, attempt: _Attempt, result: Result) -> None:
        owner = {each.checkout.root: each for each in self.services.conversations}.get(attempt.main)

        async def review() -> None:
            if result.in_the_way and owner:
                self.services.activate(owner)
            elif not await self._open(attempt):
                return
            self.services.get(ReviewScreen).open("head")

        answers: Answers = {"yes": ("review", lambda: self._start(review()))}
        if result.in_the_way:
            lines = ["Landing would overwrite these in the main checkout. Commit or move them:"]
            answers = answers if owner else {}
            answers["other_way"] = ("land again", partial(self._look, attempt))
        else:
            lines = [f"These are not committed in {result.name}, so they would stay behind:"]
            if result.commits:
                answers["other_way"] = ("land without them", partial(self._begin, attempt, True))
        lines += _listed(result.in_the_way or result.uncommitted)
        self._ask(f"{result.name} did not land." + " Review?" * ("yes" in answers), lines, answers)

    def _offer_removal(self, attempt: _Attempt, result: Result, must_stop: bool) -> None:
        async def remove() -> None:
            arguments = attempt.root, attempt.listed, result.worktree, attempt.claude
            try:
                await run_in_worker(f"{_JOBS}:remove", *arguments)
            except CltreeError as error:
                raise CltreeError(f"The worktree of {result.name} stays: {error}") from None
            self.status.notify(printable(f"Removed the worktree of {result.name}"))

        lines = [result.summary, *result.warnings, "", f"Its worktree is {result.worktree}"]
        lines += ["Nothing in it would be lost, and its branch stays."]
        lines += ["Its Claude is stopped first, with whatever that has started."] * must_stop
        if result.main_uncommitted:
            lines += ["", "Uncommitted in the main checkout, and left as it is:"]
            lines += _listed(result.main_uncommitted)
        answers: Answers = {"yes": ("remove", lambda: self._start(remove()))}
        self._ask(f"{result.name} has landed. Remove its worktree?", lines, answers)

    async def _open(self, attempt: _Attempt) -> bool:
        """What is meant for one conversation must reach no other."""
        conversation = await attempt.open_conversation()
        return conversation is not None and conversation is self.services.active

    def _ask(
        self, text: str, lines: Sequence[str], answers: Answers, *, is_at_end: bool = False
    ) -> None:
        def answer(handler: Handler) -> None:
            self.modes.leave(mode)
            handler()

        width = max(self._list.app.size.width - self.services.get(Panel).columns - 4, 10)
        rows = [row for line in lines for row in chop_cells(printable_line(line), width) or [""]]
        actions: dict[str, Handler] = {
            **movement(self._list.move, lambda: max(self._list.size.height - 1, 1)),
            **{name: partial(answer, handler) for name, (_, handler) in answers.items()},
            "no": lambda: self.modes.leave(mode),
        }
        hints = [*((name, word) for name, (word, _) in answers.items()), ("no", "no")]
        mode: Mode = Mode("question", actions, hints, prompt=lambda: printable(text))
        mode.cover, place = self._list, (len(rows) - 1) * is_at_end
        self._list.show("Landing", len(rows), lambda row: [[(rows[row], "none")]], place)
        self.modes.enter(mode)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        def end(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                self.actions.attempt(task.result)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(end)
        return task


def _listed(paths: Sequence[str]) -> list[str]:
    rest = len(paths) - _FILES_SHOWN
    return [f"  {path}" for path in paths[:_FILES_SHOWN]] + [f"  and {rest:,} more"] * (rest > 0)


def _stop_and_mend(worker: Worker) -> None:
    from cltree.conversations.landing.journal import mend_landings  # Slow to load.

    worker.stop()
    list(mend_landings())  # It logs what it did.
