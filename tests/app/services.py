"""Features on their own, with no terminal and no child."""

from threading import Event
from types import SimpleNamespace

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.claude.conversation import Conversation
from cltree.claude.launch import Launch
from cltree.settings.user import Settings
from cltree.terminal.emulator.terminal import Terminal
from cltree.workspace.checkout import Checkout


def services_for(root, **settings):
    launch = Launch(["cat"], {}, "cat", is_claude=False, run_id="run", banner="")
    pane = SimpleNamespace(terminal=Terminal(1, 1), ended=Event())
    return Services(None, Settings(**settings), Conversation(launch, Checkout(root), pane))


def record_insertions(services, **methods):
    inserts = services.features[InsertController] = Feature(services)
    vars(inserts).update(methods)
