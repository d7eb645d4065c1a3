import asyncio
from random import Random

from textual.app import App

from cltree_widgets.list_overlay import ListOverlay

COUNT = 1_000_000


def test_a_long_list_is_read_a_screenful_at_a_time_and_the_cursor_stays_on_screen():
    asked = []

    def entry_at(place):
        asked.append(place)
        return [[(f"<{place}>", "none")]] + [[]] * (place % 4)

    async def run():
        async with (app := App()).run_test(size=(40, 12)) as pilot:
            await app.mount(overlay := ListOverlay())
            overlay.show("Long", COUNT, entry_at, cursor=2)
            overlay.display = True
            await pilot.pause()
            assert "<0>" in overlay.render_line(0).text
            for step in Random(1).choices([1, -1, 5, -5, COUNT, -COUNT], [5, 5, 2, 2, 1, 1], k=200):
                asked.clear()
                overlay.move(step)
                text = "".join(overlay.render_line(y).text for y in range(10))
                assert f"<{overlay.cursor}>" in text
                assert len(asked) <= 10
                assert bool(overlay.border_subtitle) or f"<{COUNT - 1}>" in text

    asyncio.run(run())
