import re

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.segment import Segment

from cltree.core.diff import split_lines
from cltree.core.errors import CltreeError
from cltree.viewer.budget import within
from cltree.viewer.lines import LineIndex
from cltree.viewer.reader import Reader
from cltree_widgets.file_view_text import draw_row

PARTS = ["a\n", "b c\n", "\n", "x\r\n", "\t", "字", "\r", "'", "same\n" * 8]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)
SIGNS = st.sampled_from([-1, 1])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["move", "scroll"]), st.integers(-9, 9)),
    st.tuples(st.sampled_from(["turn_page", "slide", "step_hunk", "find_again"]), SIGNS),
    st.tuples(st.sampled_from(["change_context", "go_to_hunk"]), SIGNS),
    st.sampled_from([("toggle_wrap",), ("toggle_side_by_side",), ("cursor_lines",)]),
    st.tuples(st.just("select"), st.booleans()),
    st.tuples(st.just("point"), st.integers(-2, 30), st.booleans()),
    st.tuples(st.just("resize"), st.integers(0, 30), st.integers(0, 9)),
    st.tuples(st.just("search"), st.sampled_from(["a", "c", "字", "q", ""])),
    st.tuples(st.just("write"), TEXTS),
    st.sampled_from([("begin_search",), ("follow",), ("preview", "a.py")]),
)


@settings(max_examples=100, deadline=None)
@given(TEXTS, TEXTS, st.lists(STEPS, max_size=15))
def test_whatever_is_done_the_choice_is_lines_of_the_file(tmp_path_factory, before, after, steps):
    file = tmp_path_factory.mktemp("viewed") / "a.py"
    file.write_bytes(after.encode())
    reader = Reader(str(file.parent))
    reader.diff("a.py", "HEAD", before.encode())
    for method, *arguments in steps:
        if method == "write":
            after = arguments[0]
            file.unlink()
            file.write_bytes(after.encode())
        else:
            getattr(reader, method)(*arguments)
        rows = reader.frame().rows
        assert sum(row.is_cursor for row in rows) <= 1
        assert all(Segment.get_line_length(draw_row(row, 30)) == 30 for row in rows)
    try:
        lines = reader.choice()
    except CltreeError:
        lines = reader.choice()
    assert lines is None or 1 <= lines[0] <= lines[1] <= len(split_lines(after))


def test_lines_and_matches_are_found_across_blocks():
    expected = [f"row {number} " + "x" * (number % 90) for number in range(9000)]
    lines = LineIndex("\r\n".join(expected))
    assert [lines.cut(at, 0, 200) for at in range(len(lines))] == expected
    place, seen = (0, 0), []
    for _ in range(90):
        place = lines.find("00 x", (place[0], place[1] + 1))
        seen.append(place[0])
    assert set(seen) == {at for at, line in enumerate(expected) if "00 x" in line}
    assert LineIndex("x" * 65_534 + "needle").find("needle", (0, 0)) == (0, 65_534)


def test_endless_work_is_stopped():
    assert within(0.05, lambda: re.match("(a+)+b", "a" * 80) or "ended") is None
    assert within(5, lambda: "ended") == "ended"
