import tomllib

import pytest

from cltree.settings.file import parse_toml

DOTS = ".".join(["a"] * 20_000)


@pytest.mark.parametrize(
    "line",
    [
        f"{DOTS} = 1",
        f"[{DOTS}]",
        f"[[{DOTS}]]",
        f"x = {{ {DOTS} = 1 }}",
        " . ".join(['"#"', "'\"'"] * 10_000) + " = 1",
        f'x = {{ y = """a"""", {DOTS} = 1 }}',
    ],
    ids=["key", "table", "array of tables", "inline", "quoted", "after a long string"],
)
def test_a_key_of_many_parts_is_refused(line):
    with pytest.raises(ValueError, match=r"^line 3 has a key of more than 32 dotted parts$"):
        parse_toml(f"first = '''\n'''\n{line}")


@pytest.mark.parametrize("opening", ["[", "{a="])
def test_deep_nesting_is_refused(opening):
    with pytest.raises(ValueError, match=r"^not valid TOML: .*nested.*$"):
        parse_toml("x = " + opening * 100_000)


def test_dots_outside_keys_do_not_count():
    text = (
        f"# {DOTS}\na = \"\\\"{DOTS}\"\nb = '{DOTS}'\nc = '''\n'{DOTS}'''\n"
        f'd = """\\\n""{DOTS}"""\ne = [{"1.5, " * 100}]\n{DOTS[:63].replace("a", "f")} = 1'
    )
    assert parse_toml(text) == tomllib.loads(text)
