import pytest

from cltree.settings.keymap import ACTIONS, Keymap, key_label, normalise_key


@pytest.mark.parametrize(
    ("spelling", "key"),
    [
        ("F2", "f2"),
        ("Ctrl+Q", "ctrl+q"),
        (" shift + Ctrl + Tab ", "ctrl+shift+tab"),
        ("shift+g", "G"),
        ("G", "G"),
        ("Esc", "escape"),
        ("ctrl+backslash", "ctrl+\\"),
        ("+", "+"),
        ("alt++", "alt++"),
    ],
)
def test_a_key_has_one_spelling(spelling, key):
    assert normalise_key(spelling) == key


@pytest.mark.parametrize(
    "spelling", ["", " ", "ctrl+", "+q", "hyper+q", "f13", "gg", "\x1b", "shift+1", "shift+ß"]
)
def test_what_is_not_a_key_is_refused(spelling):
    with pytest.raises(ValueError, match=r"not a key|depends on the keyboard"):
        normalise_key(spelling)


def test_labels():
    keys = ["ctrl+q", "f2", "alt+enter", "pagedown", "g", "+"]
    assert list(map(key_label, keys)) == ["^Q", "F2", "Alt+Enter", "PgDn", "g", "+"]


@pytest.mark.parametrize("action", ACTIONS, ids=lambda action: action.name)
def test_every_default_key_reaches_its_action(action):
    keymap = Keymap()
    for key in action.keys:
        assert normalise_key(key) == key
        assert {keymap.action(context, key) for context in action.contexts} == {action.name}


def test_the_pane_loses_only_keys_that_claude_leaves_free():
    assert Keymap().keys_taken_from_pane() == {"f1", "f2", "ctrl+\\", "ctrl+q"}


def test_a_chosen_key_leaves_its_default_action():
    keymap = Keymap({"focus": ("tab",)})
    assert keymap.action("tree", "tab") == "focus"
    assert keymap.action("tree", "f2") is None
    assert keymap.keys("back") == ("escape",)


def test_a_key_may_serve_two_places_but_not_two_actions_in_one():
    keymap = Keymap({"refresh": ("o",), "yes": ("o",)})
    assert (keymap.action("tree", "o"), keymap.action("question", "o")) == ("refresh", "yes")
    with pytest.raises(ValueError, match="o is given to both search and refresh"):
        Keymap({"refresh": ("o",), "search": ("o",)})


def test_an_unbound_action_has_no_label():
    keymap = Keymap({"quit": ()})
    assert keymap.label("quit") == ""
    assert "ctrl+q" not in keymap.keys_taken_from_pane()
