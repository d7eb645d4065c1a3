"""The app, which only joins its controllers to each other and to the session."""

from __future__ import annotations

from pathlib import Path

from textual.app import App, ComposeResult
from textual.message import Message

from cltree.app.attached import AttachedConversation
from cltree.app.clipboard import Clipboard
from cltree.app.context import ContextController
from cltree.app.desk import Desk
from cltree.app.driver import driver_for, mouse_event
from cltree.app.editor import edit
from cltree.app.faults import contain_faults
from cltree.app.help import HelpController
from cltree.app.hub import HubController
from cltree.app.inserts import InsertController
from cltree.app.keyboard import Keyboard
from cltree.app.lifecycle import LifecycleController
from cltree.app.review.controller import ReviewController
from cltree.app.review.turns import TurnsController
from cltree.app.scrollback import ScrollbackController
from cltree.app.status import StatusController
from cltree.app.tree.controller import TreeController
from cltree.app.tree.input import TreeInput
from cltree.app.tree.read_marks import AttentionController
from cltree.app.tree.rows import LEGEND
from cltree.app.window import WindowController
from cltree.claude.launch import Launch
from cltree.settings.user import Settings
from cltree.terminal.host.input import Paste
from cltree.terminal.host.keys import Key
from cltree.terminal.host.mouse import Mouse
from cltree.terminal.host.painter import styled_text
from cltree.terminal.host.router import PaneClicked, Selected
from cltree.terminal.host.session import ChildEnded, ChildStopped, Event, PaneChanged, Session
from cltree_widgets.file_tree import FileTree
from cltree_widgets.list_sheet import ListSheet
from cltree_widgets.status_bar import StatusBar
from cltree_widgets.terminal_pane import TerminalPane

CLICK_SECONDS = 0.03
"""Input waits this long for a click to pass through Textual's queues, which give no receipt."""


class SessionSpoke(Message):
    def __init__(self, event: Event) -> None:
        super().__init__()
        self.event = event


class CltreeApp(App[int], inherit_bindings=False):
    CSS = "Screen { layout: horizontal; overflow: hidden; }"
    TITLE = "cltree"
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, session: Session, launch: Launch, root: Path, settings: Settings) -> None:
        super().__init__(driver_for(session, lambda: self.pane.take_overdrawn()), ansi_color=True)
        self.theme = "ansi-dark"
        self.session = session
        self._startup_notice = launch.notice
        self.desk = desk = Desk(settings.keymap)
        self.keyboard = Keyboard(desk)
        self.pane = TerminalPane(self._pane_lines)
        self.inserts = InsertController(session, desk, launch, root)
        self.files = TreeController(
            root, desk, show_hidden=settings.show_hidden, depth=settings.depth, icons=settings.icons
        )
        self.tree_input = TreeInput(
            root,
            desk,
            self.files,
            mention=self.inserts.mention,
            change_directory=self.inserts.change_directory,
        )
        attached = AttachedConversation(launch, root, lambda: session.terminal.screen.title)
        self.attention = AttentionController(desk, self.files, launch, root, attached)
        self.inserts.has_left_root = self.attention.has_left_root
        self.turns = TurnsController(desk, root, self.files, launch, attached)
        self.attention.on_hook.append(self.turns.refresh)
        self.review = ReviewController(desk, root, self.files, self.turns, self.inserts)
        self.hub = HubController(desk, root)
        self.agent_context = ContextController(desk, root, self.files)
        self.window = WindowController(
            self, session, desk, self.pane, self.tree_input.widget, settings.tree_width
        )
        self.lifecycle = LifecycleController(session, desk, self.exit, self.window.measure)
        self.scrollback = ScrollbackController(session, desk)
        self.copier = clipboard = Clipboard(session, desk)
        self.help = HelpController(desk, LEGEND)
        self.status = StatusController(desk)
        desk.actions.update(
            focus=self._switch_focus,
            edit=self.files.with_row(self._edit),
            copy_path=self.files.with_row(lambda path: clipboard.copy_path(path.relative_to(root))),
        )

    def compose(self) -> ComposeResult:
        covers = (
            self.help.widget,
            self.review.viewer.widget,
            self.turns.sheet,
            self.turns.question_sheet,
        )
        yield from (self.pane, *covers, self.tree_input.widget, self.status.widget)

    def on_mount(self) -> None:
        self.lifecycle.listen_for_signals()
        self.window.measure()
        contain_faults(self, self.desk.report)
        for part in (self.files, self.attention, self.turns, self.hub, self.agent_context):
            self.desk.attempt(part.start)
        if self._startup_notice:
            self.desk.notify(self._startup_notice, warning=True)
            self.desk.set_fact("hooks", "hooks off: run cltree doctor")
        self.session.listen(lambda event: self.post_message(SessionSpoke(event)))

    def on_unmount(self) -> None:
        for part in (self.hub, self.agent_context, self.attention, self.review.viewer, self.files):
            self.desk.attempt(part.stop)

    def on_status_bar_action_clicked(self, message: StatusBar.ActionClicked) -> None:
        self.desk.run(message.action)

    def on_file_tree_border_dragged(self, message: FileTree.BorderDragged) -> None:
        self.window.drag_border(message.screen_x, is_dropped=message.is_dropped)

    def on_list_sheet_entry_clicked(self, message: ListSheet.EntryClicked) -> None:
        if message.sheet is self.turns.sheet:
            self.turns.choose()

    def on_session_spoke(self, message: SessionSpoke) -> None:
        try:
            self._handle(message.event)
        finally:
            if isinstance(message.event, Key | Paste | PaneClicked):
                self.session.resume_input()

    def _handle(self, event: Event) -> None:
        match event:
            case Key():
                self.keyboard.press(event.name, event.text)
            case Paste():
                self.keyboard.press("", event.data.decode("utf-8", "replace"))
            case PaneClicked():
                self.keyboard.click()
                self.desk.focus_pane()
            case Mouse():
                if event.is_press:
                    self.keyboard.click()
                self.post_message(mouse_event(event))
                if event.is_press or event.is_release:
                    self.set_timer(CLICK_SECONDS, self.session.resume_input)
            case Selected():
                self.copier.copy(event.text)
            case PaneChanged():
                self.status.note_state(event.program_state)
                self.scrollback.note_position(event.lines_above_bottom)
                self.attention.note_state(event.program_state)
                self.turns.note_state(event.program_state)
                self.inserts.note_state()
            case ChildStopped():
                self.lifecycle.suspend()
            case ChildEnded():
                self.lifecycle.finish(event.status)

    def _switch_focus(self) -> None:
        if self.desk.modes:
            self.desk.focus_pane()
        else:
            self.desk.enter(self.tree_input.mode)

    def _edit(self, path: Path) -> None:
        edit(self.session, self.desk, path)
        self.window.measure()

    def _pane_lines(self) -> list[str]:
        return list(map(styled_text, self.session.view(lambda viewport: viewport.frame().rows)))
