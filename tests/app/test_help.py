import pytest

from cltree.app.help_topics import TOPICS
from cltree.settings.keymap import ACTIONS
from cltree.terminal.host.shortcuts import IN_VIEWS


@pytest.mark.parametrize("context", TOPICS)
def test_the_help_of_a_view_has_exactly_its_actions(context):
    listed = [action for names in TOPICS[context].meanings for action in names.split()]
    bound = {action.name for action in ACTIONS if context in action.contexts}
    assert sorted(listed) == sorted(bound - set(IN_VIEWS.values()))
