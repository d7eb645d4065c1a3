import pytest

from cltree.context.meaning import is_same
from tests.context.running import put
from tests.context.team import prettier

PAGE = """\
---
description:   'Use it: when a long description has to be wrapped, as this one has to be by now'
paths: ['a/**',   "b"]   # why
---
Title
=====
* one *two* __three__ snake_case 2 * 3 [link](<a b.md> 'title') <b>bold</b> `some code` &amp; more
    + nested ~~gone~~

1) first
1) second

> quoted words that run on for long enough to be wrapped at the narrow width

|a|b|
|-|:-:|
|longer|`x`|

***
~~~js
const f = x => ({a: 'b', list: ["a long first item", "a long second item", "and a third"]})
~~~

```yaml
a:   {b: 'c'}
```

[ref]: https://example.com  'Title'
"""
DATA = (
    "a:    {b: 'c', d: [1,2]}  # why\nlist:\n- >\n   folded\n   text\n- |\n   kept\n- &x y\n- *x\n"
)


@pytest.mark.parametrize("options", [(), ("--prose-wrap=always", "--print-width=30", "--no-semi")])
def test_what_prettier_writes_means_the_same(tmp_path, options):
    texts = {"a.md": PAGE, "a.yaml": DATA, "a.json": '{"a":[1,{"b":2}]}', "a.css": "a{color:red}"}
    for name, text in texts.items():
        put(tmp_path, name, text)
    prettier(tmp_path, *options)
    for name, text in texts.items():
        formatted = (tmp_path / name).read_text()
        assert formatted != text and is_same(name, text, formatted), formatted


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.md", "a < b", "a > b"),
        ("a.md", "Never", "**Never**"),
        ("a.md", "- a\n- b", "- a\n  - b"),
        ("a.md", "a", "a\n\n<!-- mine -->"),
        ("a.md", "a", "a\n\n[mine]: https://example.com"),
        ("a.md", "[a](b)", "[a](c)"),
        ("a.md", "![a](b)", "![c](b)"),
        ("a.md", "`rm a b`", "`rm ab`"),
        ("a.md", "```py\nif a:\n  b\nc\n```", "```py\nif a:\n  b\n  c\n```"),
        ("a.md", "---\na: b\n---\n", "---\na: b # mine\n---\n"),
        ("a.yaml", "a: 1", "a: '1'"),
        ("a.yaml", "a: |\n  b", "a: | # mine\n  b"),
        ("a.yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
        ("a.json", '{"a": 1}', '{"a": 0, "a": 1}'),
        ("a.json", '{"a": 1}', '{"a": 1} // mine'),
        ("a.js", "a * (b + c)", "a * b + c"),
        ("a.sh", "echo '$a'", 'echo "$a"'),
    ],
)
def test_a_small_edit_is_an_edit(name, old, new):
    assert not is_same(name, old, new)
