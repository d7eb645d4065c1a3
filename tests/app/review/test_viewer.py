import asyncio
import functools
import time

import psutil
import pytest
from textual.app import App

from cltree.app.keyboard import Keyboard
from cltree.app.review.baselines import Baseline
from cltree.app.review.viewer import ViewerController
from cltree.core.errors import CltreeError
from tests.app.services import record_insertions, services_for


def not_saved(path):
    raise CltreeError("it was not saved")


class Bench(App):
    """The viewer alone, with a record of what it asked to insert."""

    def __init__(self, root):
        super().__init__(ansi_color=True)
        self.root, self.services, self.inserted = root, services_for(root), []
        self.keyboard = Keyboard(self.services)
        self.baselines = [
            Baseline("turn 3", not_saved),
            Baseline("the run", lambda path: b"one\n2\nthree\n"),
            Baseline("HEAD", lambda path: None),
        ]
        record_insertions(
            self.services, mention=lambda paths, lines: self.inserted.append((paths[0].name, lines))
        )
        self.viewer = self.services.get(ViewerController)
        self.viewer.baselines = lambda path: self.baselines
        self.viewer.display.widget.display = True

    def compose(self):
        yield self.viewer.display.widget

    def type(self, *keys):
        """Press keys with no turn of the loop between them, as type-ahead does."""
        for key in keys:
            self.keyboard.press(key, key if len(key) == 1 else "")

    def text(self):
        lines = (self.viewer.display.widget.render_line(y).text for y in range(self.size.height))
        return "\n".join([*lines, self.services.status.notice.text])

    async def until(self, text):
        deadline = time.monotonic() + 20
        while text not in self.text():
            assert time.monotonic() < deadline, self.text()
            await asyncio.sleep(0.01)


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\nthree\n")
    return Bench(tmp_path)


def running(test):
    @functools.wraps(test)
    def run(bench):
        async def session():
            async with bench.run_test(size=(70, 12)):
                try:
                    await test(bench)
                finally:
                    bench.services.stop()

        asyncio.run(session())

    return run


@running
async def test_keys_typed_before_the_file_is_read_choose_the_right_lines(bench):
    bench.viewer.preview("a.txt")
    bench.type("enter", "G", "v", "k", "enter", "g", "d", "enter", "p", "/", *"thr", "enter")
    bench.type("v", "enter")
    assert [lines for _, lines in bench.inserted] == [None, (2, 3), (2, 2), (3, 3)]


@running
async def test_a_baseline_that_fails_gives_its_reason(bench):
    bench.viewer.diff("a.txt")
    await bench.until("against the run")
    assert bench.services.status.notice.text == "Cannot compare with turn 3: it was not saved"
    bench.type("b")
    await bench.until("created · against HEAD")
    bench.type("b")
    await bench.until("Cannot compare with turn 3")
    del bench.baselines[1:]
    bench.type("d")
    await bench.until("line 1 of 3")


@running
async def test_a_file_that_is_replaced_is_read_again(bench):
    bench.viewer.preview("a.txt")
    await bench.until("three")
    bench.type("j")
    await bench.until("line 2 of 3")
    (bench.root / "b").write_text("four\n")
    (bench.root / "b").replace(bench.root / "a.txt")
    await bench.until("four")


@running
async def test_n_is_the_next_match_only_during_a_search(bench):
    steps = []
    bench.services.actions["next_change"] = lambda: steps.append("next")
    bench.viewer.preview("a.txt")
    bench.type("/", "t", "enter", "n")
    await bench.until("line 3 of 3")
    bench.type("escape", "n")
    assert (steps, bench.viewer.display.path) == (["next"], "a.txt")
    bench.type("escape")
    assert bench.services.modes == []


@running
async def test_escapes_and_markup_stay_text(bench):
    (bench.root / "\x1b[1m[b].txt").write_bytes("\x1b]0;x\a[red]\u202e é".encode() + b"\xff\n")
    bench.viewer.preview("\x1b[1m[b].txt")
    await bench.until(r"\x1b]0;x\x07[red]\u202e é\xff")
    assert r"\x1b[1m[b].txt" in bench.text()


@running
async def test_the_viewer_outlives_its_process(bench):
    bench.viewer.preview("a.txt")
    await bench.until("three")
    running = (p for p in psutil.Process().children() if p.status() != psutil.STATUS_ZOMBIE)
    (worker,) = [p for p in running if "viewer" in p.cmdline()]
    worker.kill()
    await bench.until("has ended")
    bench.viewer.preview("a.txt")
    bench.type("v", "enter")
    assert bench.inserted == [("a.txt", (1, 1))]
