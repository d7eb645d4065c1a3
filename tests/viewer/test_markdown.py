import pytest

from cltree.viewer.reader import Reader

SOURCE = """Plan
====
1. **Read** `a.py`, then
   [the guide](g.md) &amp; more
- [x] done
> ## Quoted

| a | long |
|---|---|
| wide | *b* |

```py
x = "**"
```
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_rendered_row_is_still_its_source_line(tmp_path, line_end):
    (tmp_path / "plan.md").write_text(SOURCE, newline=line_end)
    reader = Reader(str(tmp_path))
    reader.preview("plan.md", 10)
    reader.toggle_rendering()
    assert ["".join(text for text, _ in row.pieces).rstrip() for row in reader.frame().rows] == [
        *("Plan", "─" * 24, "1. Read a.py, then", "   the guide (g.md) & more", "• ☑ done"),
        *("│ Quoted", "", "a    │ long", "─────┼─────", "wide │ b", "", "┌ py", 'x = "**"', "└"),
    ]
    reader.select(True)
    assert reader.choice() == (10, 10)
