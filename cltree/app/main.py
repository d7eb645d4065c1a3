"""The app, which only composes its features and passes events on to them."""

from __future__ import annotations

from textual import events, on, screen
from textual.app import App, ComposeResult
from textual.message import Message

from cltree.app.changes import ChangeList
from cltree.app.check_output import CheckOutput
from cltree.app.checks import Checks
from cltree.app.clipboard import Clipboard
from cltree.app.context import ContextController
from cltree.app.conversations.collisions import Collisions
from cltree.app.conversations.controller import ConversationsController
from cltree.app.conversations.landing import Landing
from cltree.app.driver import driver_for, mouse_event
from cltree.app.drops import Drops
from cltree.app.editor import Editor
from cltree.app.farewell import Farewell
from cltree.app.faults import contain_faults
from cltree.app.feature import Feature, Services
from cltree.app.fields import TextInput
from cltree.app.find.content import FindInFiles
from cltree.app.find.paths import PanePaths
from cltree.app.following import Following
from cltree.app.help import HelpController
from cltree.app.hook_worker import HookWorker
from cltree.app.hub import HubController
from cltree.app.inserts import InsertController
from cltree.app.keyboard import Keyboard
from cltree.app.lifecycle import LifecycleController
from cltree.app.panel import Panel
from cltree.app.review.alarms import Alarms
from cltree.app.review.commenting import Commenting
from cltree.app.review.committing import Committing
from cltree.app.review.controller import ReviewController
from cltree.app.review.display import Display
from cltree.app.review.pending import PendingFiles
from cltree.app.review.screen import ReviewScreen
from cltree.app.review.tints import TintsController
from cltree.app.review.viewer import ViewerController
from cltree.app.scrollback import ScrollbackController
from cltree.app.status import StatusController
from cltree.app.tree.input import TreeInput
from cltree.app.tree.memory import TreeMemory
from cltree.app.tree.read_marks import ReadMarks
from cltree.app.turns.bisecting import Bisecting
from cltree.app.turns.controller import TurnsController
from cltree.app.turns.restoring import Restoring
from cltree.app.turns.steps import StepsController
from cltree.app.window import WindowController
from cltree.claude.conversation import Conversation
from cltree.settings.user import Settings
from cltree.terminal.host.input import Paste
from cltree.terminal.host.keys import Key
from cltree.terminal.host.mouse import Mouse
from cltree.terminal.host.router import ClickOffered, PaneClicked
from cltree.terminal.host.terminal import HostTerminal

FEATURES: tuple[type[Feature], ...] = (  # Their widgets lie in this order, from the left.
    WindowController,
    Keyboard,
    LifecycleController,
    InsertController,
    ScrollbackController,
    HelpController,
    ConversationsController,
    CheckOutput,
    Bisecting,
    Landing,
    TurnsController,
    StepsController,
    Restoring,
    Alarms,
    Committing,
    Display,
    ViewerController,
    Commenting,
    PendingFiles,
    ReviewScreen,
    TintsController,
    ReviewController,
    FindInFiles,
    Panel,
    TreeInput,
    ChangeList,
    ReadMarks,
    Collisions,
    Checks,
    HookWorker,
    Following,
    Clipboard,
    Editor,
    PanePaths,
    Drops,
    TreeMemory,
    HubController,
    ContextController,
    Farewell,
    TextInput,
    StatusController,
)
# At Textual's 60 Hz, a search's hits would wait up to 17 ms behind the echo of their key. Its
# variable for this would reach every program that cltree starts.
vars(screen)["UPDATE_PERIOD"] = 0.002
CLICK_SECONDS = 0.03
"""Input waits this long for a click to pass through Textual's queues, which give no receipt."""


class HostEvent(Message):
    def __init__(self, event: object) -> None:
        super().__init__()
        self.event = event


class CltreeApp(App[int], inherit_bindings=False):
    CSS = "Screen { layout: horizontal; overflow: hidden; }"
    TITLE = "cltree"
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, host: HostTerminal, settings: Settings, first: Conversation) -> None:
        driver = driver_for(host, lambda: self.services.get(WindowController).pane.take_overdrawn())
        super().__init__(driver, ansi_color=True)
        self.theme = "ansi-dark"
        self.services: Services = Services(host, settings, first)
        self.parts = [self.services.get(kind) for kind in FEATURES]

    def compose(self) -> ComposeResult:
        for feature in self.parts:
            yield from feature.widgets

    def on_mount(self) -> None:
        contain_faults(self, self.services.actions.report)
        self.services.start()
        self.services.host.listen(lambda event: self.post_message(HostEvent(event)))

    def on_unmount(self) -> None:
        self.services.stop()

    @on(Message)
    def _pass_on(self, message: Message) -> None:
        if not isinstance(message, events.Event | HostEvent):
            self.services.handle(message)

    def on_host_event(self, message: HostEvent) -> None:
        self.services.handle(event := message.event)
        if isinstance(event, Key | Paste | PaneClicked | ClickOffered):
            self.services.host.resume_input()
        elif isinstance(event, Mouse):
            self.post_message(mouse_event(event))
            if event.is_press or event.is_release:
                self.set_timer(CLICK_SECONDS, self.services.host.resume_input)
