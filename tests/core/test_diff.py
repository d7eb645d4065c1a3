from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cltree.core.diff import FileDiff, differences, map_line, split_lines

PARTS = ["a\n", "b c\n", "\n", "x\r\n", "\t", "字", "\r", "'", "same\n" * 8]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)


def applied(old, new, found):
    lines = list(old)
    for gone, come in reversed(found):
        lines[gone.start : gone.stop] = new[come.start : come.stop]
    return lines


@given(TEXTS, TEXTS, st.sampled_from([0, 30, 10**6]))
def test_differences_turn_the_old_text_into_the_new(before, after, steps):
    old, new = split_lines(before), split_lines(after)
    assert "".join(applied(old, new, differences(old, new, steps))) == after


@given(TEXTS, TEXTS)
def test_hunks_hold_both_sides_and_bytes_give_the_same(before, after):
    diff = FileDiff(before, after)
    assert FileDiff(before.encode(), after.encode()).hunks() == diff.hunks()
    for hunk in diff.hunks():
        for other, side, lines in (("+", hunk.old, diff.old), ("-", hunk.new, diff.new)):
            shown = [diff.text(line) for line in hunk.lines() if line.sign != other]
            assert shown == lines[side.start : side.stop]


def test_the_unified_form():
    old = "".join(f"{number}\n" for number in range(20))
    diff = FileDiff(old, "new\n" + old.replace("19\n", "end"))
    assert "".join(diff.unified()) == (
        "@@ -1,3 +1,4 @@\n+new\n 0\n 1\n 2\n@@ -17,4 +18,4 @@\n 16\n 17\n 18\n-19\n+end"
    )
    assert [*FileDiff("", "a\n").unified()] == ["@@ -0,0 +1 @@\n", "+a\n"]
    assert [map_line(line, diff.differences) for line in (0, 19)] == [1, 20]


@pytest.mark.parametrize("kinds", [3, 1000, 10**9])
def test_scattered_edits_in_a_long_file_stay_small(kinds):
    random = Random(1)
    old = [random.randrange(kinds) for _ in range(50_000)]
    new = old.copy()
    for _ in range(500):
        new.insert(random.randrange(len(new)), new.pop(random.randrange(len(new))))
    found = differences(old, new)
    assert applied(old, new, found) == new
    assert sum(len(gone) + len(come) for gone, come in found) <= 1100


def test_the_search_is_bounded_by_steps():
    random = Random(2)
    old, new = (random.choices("ab", k=20_000) for _ in range(2))
    found = differences(old, new, steps=1000)
    assert len(found[-1].old) > 15_000
    assert applied(old, new, found) == new


def test_a_line_moved_past_many_equal_ones_is_two_small_differences():
    same = ["a"] * 5000
    found = differences(["b", *same, "c"], ["c", *same, "b"])
    assert found == [(range(1), range(1)), (range(5001, 5002), range(5001, 5002))]
