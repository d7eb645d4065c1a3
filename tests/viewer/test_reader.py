import os

import pytest

from cltree.core.errors import CltreeError
from tests.viewer.reading import NUMBERED, having, select, texts


def test_tokens_keep_their_roles_across_lines_and_tabs(show):
    reader = show('def f():\r\n\tx = """a\r\nif"""\t# why\r\n', "a.py")
    assert texts(reader) == ["def f():", '    x = """a', 'if"""   # why']
    assert having(reader, "keyword") == ["def"]
    assert having(reader, "string") == ['"""a', 'if"""']
    assert having(reader, "comment") == ["# why"]


def test_the_end_of_a_long_file_has_colours(show):
    reader = show("x = 1\n" * 50_000 + "import os\n", "a.py")
    reader.move(10**9)
    assert having(reader, "keyword") == ["import"]
    assert reader.frame().footer == "line 50,001 of 50,001"


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8-sig", ""),
        ("utf-16", "UTF-16"),
        ("utf-16-le", "UTF-16"),
        ("utf-16-be", "UTF-16"),
        ("utf-32", "UTF-32"),
        ("latin-1", "Latin-1"),
    ],
)
def test_encodings(show, encoding, label):
    reader = show("café\nnaïve\n".encode(encoding))
    assert (texts(reader), reader.frame().subject) == (["café", "naïve"], label)


def test_a_binary_file_is_dumped_and_has_no_lines_to_choose(show):
    reader = show(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    assert texts(reader)[0] == "89 50 4e 47 0d 0a 1a 0a  ·PNG····"
    select(reader, 0, 2)
    assert reader.choice() is None


def test_what_is_not_a_file_of_the_project_is_never_read(show, root):
    (root.parent / "secret").write_text("hidden\n")
    (root / "link").symlink_to("../secret")
    (root / "up").symlink_to("..")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    for name, reason in {
        "link": "outside the project",
        "up/secret": "leads out",
        "../secret": "leads out",
        "loop": "Too many levels",
        "pipe": "not a regular file",
        "absent": "No such file",
    }.items():
        frame = show(None, name).frame()
        assert reason in frame.placeholder and not frame.rows
        assert "hidden" not in repr(show(None, name, before=None).frame())
    assert texts(show(None, "link", before="old")) == ["old", "../secret"]


def test_a_link_inside_the_project_is_followed(show, root):
    (root / "a").write_text("here\n")
    (root / "b").symlink_to("a")
    assert texts(show(None, "b")) == ["here"]


def test_search_ignores_case_unless_asked_and_goes_round(show):
    reader = show("İİ tax\nnone\nTax tax\n")
    assert reader.search("tax") == ""
    assert (having(reader, "found"), having(reader, "match")) == (["tax"], ["Tax", "tax"])
    assert reader.find_again(-1) == "Went round to the end"
    assert reader.frame().footer == "line 3 of 3"
    reader.search("Tax")
    assert (having(reader, "found"), having(reader, "match")) == (["Tax"], [])
    assert reader.search("absent") == "No match"
    assert reader.frame().footer == "line 1 of 3"


def test_a_bundle_is_sent_a_window_at_a_time(show):
    reader = show("var a=1;" * 500_000 + "needle();" + "b=2;" * 100, "bundle.js")
    assert len(texts(reader)[0]) < 80 and reader.frame().rows[0].beyond == "text"
    reader.search("needle")
    assert "var a=1;needle();b=2;" in texts(reader)[0]
    assert having(reader, "found") == ["needle"]


def test_sliding_stops_at_the_widest_line(show):
    reader = show("x" * 100 + "end\n")
    for _ in range(9):
        reader.slide(1)
    assert texts(reader)[0].endswith("xend")


def test_the_wheel_leaves_a_selection_alone(show):
    reader = show(NUMBERED)
    assert reader.choice() is None
    select(reader, 2, 3)
    reader.scroll(50)
    assert (texts(reader)[0], reader.choice()) == ("line 51", (3, 5))


def test_a_selection_moves_with_its_text(show, root):
    reader = show(NUMBERED)
    select(reader, 9, 3)
    (root / "a.txt").write_text("new\nnew\n" + NUMBERED)
    assert reader.choice() == (12, 14)


def test_lines_that_changed_unseen_are_not_chosen(show, root):
    reader = show(NUMBERED)
    select(reader, 9, 3)
    (root / "a.txt").write_text(NUMBERED.replace("line 11\n", "other\n"))
    with pytest.raises(CltreeError, match="just changed"):
        reader.choice()
    assert "other" in texts(reader) and reader.choice() == (10, 12)


def test_the_last_line_follows_a_growing_file_through_its_deletion(show, root):
    reader = show(NUMBERED)
    reader.move(1000)
    assert not reader.follow()
    (root / "a.txt").write_text(NUMBERED + "more\n")
    assert reader.follow() and reader.frame().footer == "line 101 of 101"
    (root / "a.txt").unlink()
    assert reader.follow() and reader.frame().placeholder == "No such file"


def test_only_changed_words_are_marked(show):
    reader = show("total = price * 3 + tax\nwholly new\n", before="total = cost * 3\n")
    assert having(reader, "changed") == ["cost", "price", " + tax"]
    assert reader.frame().tally == (2, 1)
    assert having(show("quite another thing\n", before="one old line\n"), "changed") == []


def test_a_line_is_compared_with_the_one_most_like_it(show):
    reader = show('CENT = f("0.01")\nTAX = f("0.21")\n', before='TAX = f("0.20")\n')
    assert having(reader, "changed") == ["20", "21"]


def test_hunks_are_chosen_as_lines_on_disk(show):
    after = NUMBERED.replace("line 10\n", "a\nb\nc\n").replace("line 50\n", "") + "end\n"
    reader = show(after, before=NUMBERED)
    chosen = [reader.choice()]
    while not reader.step_hunk(1):
        chosen.append(reader.choice())
    assert chosen == [(10, 12), (51, 52), (102, 102)]
    reader.step_hunk(-1)
    reader.preview("a.txt")
    assert reader.frame().footer == "line 52 of 102"


def test_changes_of_line_ends_show(show):
    assert texts(show("a\n", before="a\r\n")) == ["a␍", "a"]
    assert texts(show("b\r\n", before="a\r\n")) == ["a", "b"]
    assert texts(show("a", before="a\n")) == ["a", "a", "no line end"]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("a\n", "a\n", "No changes"),
        (None, "", "An empty file was created"),
        (b"\0\1", b"\0\1\2", "A binary file was changed: 2 B → 3 B"),
        pytest.param("a", "a" * 5_000_001, "Not compared: it is over 5.0 MB", id="large"),
    ],
)
def test_diffs_without_lines(show, before, after, message):
    assert show(after, before=before).frame().placeholder == message


def test_a_deleted_file_shows_what_it_held(show):
    reader = show(None, before="gone\n")
    assert (texts(reader), reader.frame().subject) == (["gone"], "deleted · against HEAD")
    assert reader.choice() is None
