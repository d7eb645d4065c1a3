import pytest

from cltree.terminal.emulator.style import link
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.pane.painter import Painter
from cltree.terminal.pane.viewport import Viewport

URL = "https://example.com/login?state=".ljust(212, "a")


def links(text, rows=6, scroll=0):
    """Each link on the host, with the text that it covers."""
    pane, host, found = Terminal(98, rows), Terminal(120, rows), {}
    pane.feed(text.encode())
    viewport = Viewport(pane)
    viewport.scroll(scroll)
    host.feed(Painter().paint(viewport.linked_frame().rows).encode())
    for row in host.screen.rows:
        for cell, target in zip(row.cells, map(link, row.styles), strict=True):
            if target:
                found[target] = found.get(target, "") + cell
    return found


@pytest.mark.parametrize("text", ["{}", "Open {}.", "[here]({}), then", "한글 <{}>", "\x1b[4m'{}'"])
def test_a_wrapped_url_is_one_link(text):
    assert links(text.format(URL)) == {f"id=cltree;{URL}": URL}


def test_brackets_and_letters_inside_it_belong_to_it():
    assert links(f"{URL}_(한)") == {f"id=cltree;{URL}_(%ED%95%9C)": f"{URL}_(한)"}


def test_a_url_partly_out_of_view_keeps_its_whole_address():
    assert links(f"{URL}\r\n", rows=2) == {f"id=cltree;{URL}": URL[196:]}
    assert links(f"{URL}\r\n", rows=1, scroll=-2) == {f"id=cltree;{URL}": URL[98:196]}


def test_the_programs_own_link_stays():
    assert links(f"\x1b]8;;https://own.example\a{URL}") == {";https://own.example": URL}


@pytest.mark.parametrize(
    "text", [f"{URL[:98]}\r\nnext", f"{URL[:40]} {'x' * 99}", URL + "a" * 2000]
)
def test_no_link_for_a_url_on_one_row_or_past_the_limit(text):
    assert links(text, rows=30) == {}
