"""Features on their own, with no terminal and no child."""

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.claude.conversation import Conversation
from cltree.claude.launch import Launch
from cltree.settings.user import Settings
from cltree.workspace.checkout import Checkout


def services_for(root, **settings):
    launch = Launch(["cat"], {}, "cat", is_claude=False, run_id="run", banner="")
    return Services(None, Settings(**settings), Conversation(launch, Checkout(root), None))


def record_insertions(services, **methods):
    inserts = services.features[InsertController] = Feature(services)
    vars(inserts).update(methods)
