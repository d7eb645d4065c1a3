import asyncio
import functools
import inspect
import time

import pytest
from textual.app import App

from cltree.app.keyboard import Keyboard
from cltree.app.tree.controller import TreeController
from cltree.app.tree.input import TreeInput
from tests.app.services import record_insertions, services_for
from tests.workspace.tree.projects import write


class Bench(App):
    """The tree alone, with a record of what it asked to insert."""

    def __init__(self, root, depth=None):
        super().__init__(ansi_color=True)
        self.root, self.services, self.inserted = root, services_for(root, depth=depth), []
        self.keyboard = Keyboard(self.services)
        record_insertions(
            self.services,
            mention=lambda paths: self.inserted.extend(str(p.relative_to(root)) for p in paths),
            change_directory=lambda path: self.inserted.append(f"cd {path.relative_to(root)}"),
        )
        self.controller, self.input = (
            self.services.get(TreeController),
            self.services.get(TreeInput),
        )

    def compose(self):
        yield self.controller.tree

    def on_file_tree_row_clicked(self, message):
        self.services.handle(message)

    on_file_tree_blank_clicked = on_file_tree_row_clicked

    def type(self, *keys):
        """Press keys with no turn of the loop between them, as type-ahead does."""
        self.services.modes.enter(self.input.mode)
        for key in keys:
            self.keyboard.press(key, key if len(key) == 1 else "")

    async def type_and_wait(self, *keys):
        """Leave a key that acts its moment of quiet."""
        for key in keys:
            self.type(key)
            await self.until(
                lambda: (
                    not any(
                        each.text.endswith("cancels…")
                        for each in self.services.status.segments.values()
                    )
                )
            )

    def text(self):
        return "\n".join(self.controller.tree.render_line(y).text for y in range(self.size.height))

    async def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, self.text()
            await asyncio.sleep(0.01)


@pytest.fixture
def bench(tmp_path):
    write(tmp_path, "docs/guide.md", "src/deep/needle.py", "src/main.py", "my file.txt", ".secret")
    return Bench(tmp_path)


def running(test):
    @functools.wraps(test)
    def run(bench, **arguments):
        async def session():
            async with bench.run_test(size=(30, 14)) as bench.pilot:
                bench.services.start()
                try:
                    result = test(bench, **arguments)
                    if inspect.isawaitable(result):
                        await result
                finally:
                    bench.services.stop()

        asyncio.run(session())

    return run


@pytest.mark.parametrize(
    ("keys", "inserted"),
    [
        (["G", "enter"], ["my file.txt"]),
        (["l", "j", "enter"], ["docs/guide.md"]),
        (["j", "l", "l", "l", "l", "enter"], ["src/deep/needle.py"]),
        (["enter", "space", "j", "@"], ["src"]),
        (["l", "j", "h", "h", "j", "c", "pagedown", "c"], ["cd src", "cd ."]),
        ([".", "G", "k", "enter"], [".secret"]),
        ([*"/needle", "enter", "c"], ["src/deep/needle.py", "cd src/deep"]),
        ([*"/guide", "ctrl+u", *"main", "enter"], ["src/main.py"]),
        ([*"/.py", "down", "enter"], ["src/deep/needle.py"]),
        ([*"/deep", "enter", "j", "enter"], ["src/deep/needle.py"]),
        (["j", *"/guide", "escape", "@"], ["src"]),
        ([*"/zzz", "enter", "escape", "@"], ["docs"]),
    ],
)
@running
async def test_keys_typed_ahead_at_start_act_on_the_right_row(bench, keys, inserted):
    await bench.type_and_wait(*keys)
    assert bench.inserted == inserted
    assert bench.services.modes == [bench.input.mode]


@running
def test_first_paint_has_the_roots_rows(bench):
    assert [line[1:-1].strip() for line in bench.text().splitlines()[1:5]] == [
        *("›📁 docs", "📁 src", "📄 my file.txt", "")
    ]


@running
async def test_marks_move_neither_cursor_nor_focus(bench):
    bench.controller.settle()
    bench.type("G", "escape")
    write(bench.root, "a.txt")
    (bench.root / "docs/guide.md").unlink()
    await bench.until(lambda: "+ │" in bench.text() and "• │" in bench.text())
    assert bench.controller.row.path == "my file.txt"
    assert bench.services.modes.top is None
    bench.type("g", "l", "j", "enter")
    assert (bench.inserted, bench.services.status.notice.text) == ([], "That has been deleted")
    await bench.type_and_wait("x")
    assert not {"+", "•", "-"} & set("".join(bench.text().splitlines()[1:]))
    assert "guide.md" not in bench.text()


@running
async def test_double_click_acts_once(bench):
    bench.CLICK_CHAIN_TIME_THRESHOLD = 60  # The pilot waits between clicks, long if it is busy.
    await bench.pilot.double_click(offset=(8, 3))
    await bench.pilot.double_click(offset=(8, 1))
    await bench.until(lambda: "guide.md" in bench.text())
    assert bench.inserted == ["my file.txt"]


@running
async def test_click_on_blank_space_focuses_and_lights_the_border(bench):
    def border_colour():
        return next(iter(bench.controller.tree.render_line(0))).style.color

    assert border_colour() is None
    await bench.pilot.click(offset=(8, 9))
    await bench.until(lambda: bench.services.modes.top is bench.input.mode)
    assert border_colour().name == "green"


@running
async def test_search_shows_hits_as_they_come_and_a_click_takes_one(bench):
    bench.type(*"/needle")
    await bench.until(lambda: "src/deep/needle.py" in bench.text())
    assert "/ needle" in bench.text()
    await bench.pilot.click(offset=(8, 3))
    await bench.until(lambda: bench.inserted == ["src/deep/needle.py"])


@running
def test_refresh_picks_up_what_no_event_tells(bench):
    bench.controller.stop()
    write(bench.root, "unseen")
    bench.type("r")
    assert "unseen" in bench.text()


def test_depth_limits_opening_and_search(bench):
    @running
    def check(bench):
        bench.type("j", "l", "j", "l")
        assert bench.services.status.notice.text == "The tree is limited to depth 2"
        bench.type(*"/needle", "enter")
        assert "No match" in bench.text()

    check(Bench(bench.root, depth=2))
