import asyncio
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual import events
from textual.app import App

from cltree.app.tree.rows import DrawnRow
from cltree_widgets import file_icons
from cltree_widgets.file_tree import FileTree, TreeFrame
from cltree_widgets.tree_text import draw_row


def row(label, branches=(), marks=()):
    return DrawnRow(label, "📄", label, "", marks, branches)


def text_of(row, width):
    return "".join(part.text for part in draw_row(row, width, is_cursor=False, is_active=False))


@given(st.text(st.characters(), max_size=60), st.integers(0, 30), st.integers(4, 50))
def test_any_name_fills_its_row_exactly_and_stays_text(name, depth, width):
    text = text_of(row(name, [True] * depth, [("+", "green")]), width)
    assert cell_len(text) == width
    assert not {unicodedata.category(letter) for letter in text} & {"Cc", "Cf", "Cs", "Zl", "Zp"}
    assert width < 12 or text.endswith("+ ")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("[bold]a[b].txt", "[bold]a[b].txt"),
        ("a\x1b[2J\n\udcff", "a\\x1b[2J\\n\\xff"),
        ("a_very_long_file_name_indeed.py", "a_very_l…eed.py"),
        ("한글한글한글한글한글.md", "한글한글…글.md"),
        ("some/deep/folder/name.py", "some…er/name.py"),
    ],
)
def test_names_are_escaped_and_shortened(name, shown):
    assert text_of(row(name), 20).strip() == f"📄 {shown}"


def test_icons_have_an_undisputed_width():
    assert {unicodedata.east_asian_width(icon) for icon in file_icons.ALL} == {"W"}
    assert file_icons.file_icon("A.PY") != file_icons.file_icon("py") == file_icons.PLAIN


def drive(scenario):
    async def run():
        tree = FileTree()
        app = App(ansi_color=True)
        async with app.run_test(size=(20, 12)) as pilot:
            await app.mount(tree)
            await pilot.pause()
            tree.show([row(f"row{number}") for number in range(100)], 0, TreeFrame("title"))
            await scenario(tree, pilot)

    asyncio.run(run())


def test_wheel_and_scrollbar_scroll_without_moving_the_cursor():
    async def scenario(tree, pilot):
        assert tree.render_line(1).text == "│›📄 row0          ┃"
        tree.post_message(events.MouseScrollDown(tree, 3, 3, 0, 0, 0, False, False, False))
        await pilot.pause()
        assert "row3 " in tree.render_line(1).text
        await pilot.click(tree, offset=(19, 10))
        assert tree.render_line(10).text == "│ 📄 row99         ┃"
        assert tree.cursor == 0

    drive(scenario)


def test_rows_added_above_leave_the_cursor_where_it_is_on_screen():
    async def scenario(tree, pilot):
        tree.show(tree.rows, 50, tree.frame, follow=True)
        before = [tree.render_line(y).text[:-1] for y in range(12)]
        tree.show([row("new"), *tree.rows], 51, tree.frame)
        assert [tree.render_line(y).text[:-1] for y in range(12)] == before
        assert any("›📄 row50" in line for line in before)

    drive(scenario)
