"""Says that a step destroyed the user's work, and asks whether to bring it back."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode, movement
from cltree.app.panel import Panel
from cltree.app.review.pending import PendingFiles
from cltree.app.turns.restoring import Restoring
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.core.worker import Worker
from cltree_widgets.list_overlay import Line, ListOverlay
from cltree_widgets.note_box import NoteBox

if TYPE_CHECKING:
    from cltree.review.alarms import Alarm, Offer

_JOBS = "cltree.review.alarms"
_PAGE = 5
_DESTROYS = re.compile(r"(rm|git (checkout|restore|reset|clean)) ")
_STYLES = {"+": "green", "-": "yellow", " ": "dim"}


class Alarms(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._panel, self._pending = services.get(Panel), services.get(PendingFiles)
        self._restoring, self._list = services.get(Restoring), ListOverlay()
        self.widgets = [self._list]
        self._pending.on_alarms.append(self._show)
        self._panel.on_resize.append(self._show)
        self._restoring.on_restored.append(self._pending.look_again)
        self.actions["alarm"] = self._ask

    def handle(self, event: object) -> None:
        is_click = isinstance(event, NoteBox.Clicked) and event.box is self._panel.alarms
        if is_click and not any(mode.cover for mode in self.modes):
            self._ask()

    @property
    def _latest(self) -> Sequence[Alarm]:
        """One step's alarms are answered together."""
        alarms = self._pending.alarms
        return [alarm for alarm in alarms if alarm.step == alarms[0].step]

    def _show(self) -> None:
        alarms, label = self._pending.alarms, self.services.settings.keymap.label
        keys = f"{label('focus')}, {label('alarm')}" if label("alarm") else "Click"
        lines: list[Line] = []
        if alarms:
            shown = self._latest[: max((self._panel.rows // 4 - 3) // 2, 1)]
            for alarm in shown:
                lines += [[(_loss(alarm), "bold red")], [(alarm.path.rstrip("/"), "bold")]]
            more = len(alarms) - len(shown)
            lines[-1] = [*lines[-1], (f" +{more:,} more" * bool(more), "none")]
            cause = "during " if alarms[0].is_unsure else "by "
            lines.append([(cause, "dim"), (_culprit(alarms[0]), "none")])
            can_restore = all(alarm.is_saved for alarm in self._latest)
            lines.append([(keys, "bold"), (": bring back" if can_restore else ": see", "none")])
        self._panel.show_notes(self._panel.alarms, "Needs you", lines, "bold red")
        self.status.show("alarm", f"! work lost ({keys})" * bool(alarms), warning=True)

    def _ask(self) -> None:
        if not (alarms := self._latest):
            self.status.notify("Nothing needs you")
            return
        self._restoring.require_idle()
        worker, root, keys = Worker("restore"), self.checkout.root, [each.id for each in alarms]
        actions = {**movement(self._list.move, lambda: _PAGE), "no": lambda: self.modes.leave(mode)}
        mode: Mode = Mode("question", actions, prompt=lambda: "Looking…", cover=self._list)
        mode.on_leave = worker.stop

        def restore(offer: Offer) -> None:
            mode.on_leave = None
            self._restoring.carry_out(worker, root, offer.plan)
            self.modes.leave(mode)

        async def dismiss() -> None:
            mode.on_leave = None
            self.modes.leave(mode)
            try:
                await asyncio.wrap_future(
                    worker.submit(worker.call, f"{_JOBS}:dismiss", root, keys)
                )
            except CltreeError as error:
                self.status.notify(str(error), warning=True)
            finally:
                worker.stop()
            self._pending.look_again()

        def word(offer: Offer, *, restores: bool) -> None:
            text = f"Bring back your work in {counted(len(offer.lines), 'file')}?"
            actions["yes"] = lambda: restore(offer) if restores else self.spawn(dismiss())
            hints = [("yes", "restore" if restores else "dismiss"), ("no", "later")]
            if offer.lines:
                actions["other_way"] = lambda: word(offer, restores=not restores)
                hints.append(("other_way", "dismiss" if restores else "restore"))
            # A narrow status line has no room for the hints.
            label = self.services.settings.keymap.label
            answers = " · ".join(f"{label(action)} {verb}" for action, verb in hints)
            lines = [[(answers, "none")], [], *_lines(alarms[0].command, offer)]
            self._list.show("Your lost work", len(lines), lambda place: [lines[place]])
            mode.hints, mode.entered_at = hints, self.modes.clock()
            mode.prompt = lambda: text if restores else "Dismiss the alarm?"
            self.modes.changed()

        async def look() -> None:
            try:
                job = worker.submit(worker.call, f"{_JOBS}:offer", root, keys)
                offer: Offer = await asyncio.wrap_future(job)
            except CltreeError as error:
                if mode in self.modes:
                    self.modes.leave(mode)
                    self.status.notify(str(error), warning=True)
                return
            word(offer, restores=bool(offer.lines))

        self._list.show("Your lost work", 0, lambda place: [])
        self.modes.enter(mode)
        self.spawn(look())


def _culprit(alarm: Alarm) -> str:
    """A narrow panel has room for one command of several."""
    parts = [part.strip() for part in re.split(r"&&|\|\||[;\n]", alarm.command)]
    name = alarm.path.rstrip("/").rpartition("/")[2]
    likely = [part for part in parts if _DESTROYS.match(part)]
    named = [part for part in likely or parts if name in part]
    return (named or likely or [alarm.command.strip().partition("\n")[0]])[0]


def _loss(alarm: Alarm) -> str:
    if alarm.lines:
        return f"Your {counted(alarm.lines, 'line')} lost:"
    if alarm.undoes_deletion:
        return "Your deletion undone:"
    return "Your file lost:" if alarm.is_saved else "Lost, with no copy:"


def _lines(command: str, offer: Offer) -> list[Line]:
    lines: list[Line] = [[("Claude ran", "none")]]
    lines += [[(f"  {line}", "bold")] for line in command.splitlines()[:_PAGE]]
    for path, reason in offer.plan.refusals:
        lines += [[], [(path, "bold"), (" cannot come back:", "red")], [(f"  {reason}", "none")]]
    for path, changes in offer.lines.items():
        lines += [[], [(path, "bold"), (" would change so:", "none")]]
        lines += [[(line.expandtabs(4), _STYLES[line[0]])] for line in changes]
    return lines
