import pytest

from cltree.core.places import parse_place


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("src/app.py", ("src/app.py", None)),
        ("src/app.py:338", ("src/app.py", 338)),
        ("src/app.py:338:7: error: no", ("src/app.py", 338)),
        ("a b.py:10-20", ("a b.py", 10)),
        ("a.py#L10-L12", ("a.py", 10)),
        ("a.ts(10,3): error TS1", ("a.ts", 10)),
        ("photo(1).png", ("photo(1).png", None)),
        ("/srv/a.py:0", ("/srv/a.py", None)),
        ('  File "/srv/a b.py", line 12, in main', ("/srv/a b.py", 12)),
        ("    at Object.<anonymous> (/srv/(x)/a.js:4:11)", ("/srv/(x)/a.js", 4)),
        ("    at file:///srv/a%20b.mjs:4:11", ("/srv/a b.mjs", 4)),
    ],
)
def test_a_place_is_read_as_tools_write_it(text, place):
    assert parse_place(text) == place
