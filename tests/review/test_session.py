"""A review in progress, and what is typed into it."""

from cltree.app.fields import Field
from cltree.review.session import Session


def test_a_neighbour_with_nothing_left_needs_no_preparing(changed):
    changed.claude("echo new >> b.txt")
    session = Session(str(changed.root))
    session.begin_review("pending", "")
    session.begin_rejection(is_whole=True)
    session.reject("")
    session.prepare(-1)
    progress = session.progress()
    assert progress.files[progress.cursor].kind == "modified"


def test_a_pasted_space_of_any_width_keeps_words_apart():
    field = Field(lambda text: None, has_lines=True)
    field.type(text := "a\u00a0b\u202fc\u3000d")
    assert field.text == text
