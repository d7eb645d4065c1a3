import pytest

from cltree.core.diff import FileDiff
from cltree.viewer.diff import diff_document
from cltree.viewer.disk import disk_preview
from cltree.viewer.reader import Reader
from tests.viewer.reading import NUMBERED, having, select, texts

CHANGED = NUMBERED.replace("line 10\n", "line ten\nmore\n").replace("line 50\n", "")


def opened(before, after, name="a.txt", headings=None, remarks=None, **options):
    document = diff_document(name, "now", before.encode(), after.encode(), **options)
    document.annotate(headings or {}, remarks or {})
    reader = Reader("/")
    reader.resize(80, 200)
    reader.open(name, lambda: document)
    return reader, document


def rules(reader):
    rows = reader.frame().rows
    return ["".join(text for text, _ in row.pieces) for row in rows if row.kind == "rule"]


def under_cursor(reader):
    (row,) = (row for row in reader.frame().rows if row.is_cursor)
    return "".join(text for text, _ in row.pieces)


@pytest.mark.parametrize("words", [60, 1500])
def test_the_last_word_of_a_long_line_is_in_view(show, words):
    start = "".join(f"w{number:03} " for number in range(words))
    reader = show(start + "new\n", before=start + "old\n")
    assert having(reader, "changed") == (["old", "new"] if words == 60 else ["old"])
    reader.toggle_wrap()
    assert [row.beyond for row in reader.frame().rows[1:]] == ["changed"] * 2


def test_every_part_of_a_row_taller_than_the_screen_can_be_read(show):
    reader = show("".join(f"w{number:04} " for number in range(1000)) + "\nend\n", before=None)
    seen = set()
    for _ in range(100):
        seen.update(" ".join(texts(reader)).split())
        reader.move(1)
    assert len(seen) == 1001 and under_cursor(reader) == "end"


@pytest.mark.parametrize(
    ("encoding", "label", "line"),
    [
        ("shift_jis", "Shift-JIS", "# 設定ファイルを読み込む"),
        ("euc_jp", "EUC-JP", "# 設定ファイルを読み込む"),
        ("gbk", "GB18030", "# 读取配置文件"),
        ("big5", "Big5", "# 讀取設定檔案，並且計算總數"),
        ("euc_kr", "EUC-KR", "안녕하세요 세계"),
        ("latin-1", "Latin-1", "x = 'ÀÉÎÕ'"),
    ],
)
def test_other_encodings_are_readable(show, encoding, label, line):
    data = f"{line}\n".encode(encoding)
    assert texts(show(data + b"more\n", before=data)) == [line, "more"]
    assert show(data).frame().subject == label


def test_a_dropped_byte_order_mark_shows_with_the_other_changes(show):
    reader = show("one\ntwo\nline 3\n", before="\ufeffone\ntwo\nline three\n")
    assert texts(reader) == ["\ufeffone", "one", "two", "line three", "line 3"]
    assert having(reader, "changed") == ["\ufeff", "three", "3"]


def test_a_change_of_encoding_is_named(show):
    reader = show("é\n", before="é\n".encode("latin-1"))
    assert texts(reader) == ["Latin-1 → UTF-8", "é", "é"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_the_hunks_are_those_of_the_bytes(show, encoding):
    before, after = (f"上\n{text}".encode(encoding) for text in (NUMBERED, CHANGED))
    reader = show(after, before=before)
    assert {"line 10", "line ten", "line 50"} <= set(texts(reader))
    assert len(rules(reader)) == len(FileDiff(before, after).hunks()) == 2


def test_colours_are_right_far_below_docstrings(show):
    function = 'def f():\n    """Text\n\n    if for while\n    """\n    return 1\n\n'
    lines = (function * 543).splitlines(keepends=True)[:3800]
    before = "".join(lines)
    lines[1177:1178] = ['    """Other\n']
    lines[1181] = "    return 2\n"
    lines[1203] = "    return 3\n"  # Just past a docstring that spans line 1200.
    reader = show("".join(lines), "a.py", before=before)
    reader.resize(80, 60)
    assert set(having(reader, "keyword")) == {"def", "return"}
    assert {"    if for while", "Other"} <= set(having(reader, "comment"))


def test_each_side_is_coloured_as_its_own_file(show):
    reader = show("x = 1\nif b: pass\n", "a.py", before='x = """\nif a: pass\n"""\n')
    pieces = {row.numbers.strip() + row.kind: row.pieces for row in reader.frame().rows}
    assert {role.split()[0] for _, role in pieces["2removed"]} == {"string"}
    assert pieces["2added"][0] == ("if", "keyword")


@pytest.mark.parametrize(
    ("name", "text", "function"),
    [
        ("a.py", "class A:\n  def f(\n    self,\n  ):\n    if x:\n      HERE\n", "def f"),
        ("a.py", 'def f():\n    """\nclass of text\n    """\n    HERE\n', "def f()"),
        ("a.py", "class A:\n  def f(self):\n    pass\n  HERE\n", "class A"),
        ("a.py", "def f():\n    pass\nHERE\n", ""),
        ("a.c", "int main(void)\n{\n\tif (x) {\n\t\tHERE;\n", "int main(void)"),
        ("a.ts", "class A {\n  async go(a: T) {\n    for (;;) {\n      HERE\n", "async go(a: T)"),
        ("a.md", "# One\n## Two\ntext\nHERE\n", "## Two"),
    ],
)
def test_the_rule_names_the_enclosing_function(name, text, function):
    assert rules(opened(text, text.replace("HERE", "THERE"), name)[0]) == [function]


def test_context_changes_but_the_hunks_and_the_cursor_stay():
    reader, _ = opened(NUMBERED, CHANGED, headings={1: [("unread", "flag")]})
    reader.go_to_hunk(1)
    for direction, count in [
        (-1, 8),
        (-1, 4),
        (-1, 4),
        (1, 8),
        (1, 16),
        (1, 43),
        (1, 82),
        (1, 102),
    ]:
        reader.change_context(direction)
        assert (len(texts(reader)), rules(reader)) == (count, ["", "unread"])
        assert (reader.hunk(), under_cursor(reader)) == (1, "line 50")


def test_a_selection_gives_the_changed_lines_of_both_sides():
    reader, _ = opened(NUMBERED, CHANGED)
    assert (reader.selection(), reader.cursor_lines()) == (None, (9, 10))
    select(reader, -1, 3)
    assert (reader.selection(), reader.cursor_lines()) == (({9}, {9}), (8, 9))


def test_side_by_side_pairs_the_lines_and_lasts():
    reader, _ = opened(NUMBERED, CHANGED)
    reader.toggle_side_by_side()
    reader.open("b.txt", lambda: opened(NUMBERED, CHANGED)[1])
    pairs = [(row.kind, row.right.kind) for row in reader.frame().rows if row.right]
    assert [pair for pair in pairs if pair != ("text", "text")] == [
        ("removed", "added"),
        ("absent", "added"),
        ("removed", "absent"),
    ]
    reader.select(True)
    assert reader.selection() == ({9}, {9})
    reader.search("ten")
    assert [
        ("ten", "found") in row.right.pieces for row in reader.frame().rows if row.is_cursor
    ] == [True]


def test_remarks_are_wrapped_under_their_lines_wherever_those_are():
    reader, document = opened(NUMBERED, CHANGED)
    reader.go_to_hunk(1)
    document.annotate({}, {29: ["first\nsecond " + "word " * 20]})
    shown = texts(reader)
    at = shown.index("line 29")
    assert shown[at + 1] == "first" and "".join(shown[at + 2 : at + 4]).count("word") == 20
    assert under_cursor(reader) == "line 50"


def test_a_preview_shows_remarks(root):
    (root / "plan.md").write_text("one\ntwo\n")
    document, reader = disk_preview(str(root), "plan.md"), Reader(str(root))
    document.annotate({}, {0: ["why?"]})
    reader.open("plan.md", lambda: document)
    reader.move(1)
    assert (texts(reader), reader.cursor_lines()) == (["one", "why?", "two"], (1, 1))


def test_opening_again_keeps_the_place_and_first_frame_changes_nothing():
    reader, document = opened(NUMBERED, CHANGED)
    first = reader.frame()
    reader.move(3)
    before = reader.frame()
    assert reader.first_frame("a.txt", document).rows == first.rows
    assert reader.frame() == before
    reader.open("a.txt", lambda: opened(NUMBERED, "new\n" + CHANGED)[1])
    assert under_cursor(reader) == "line 11"


@pytest.mark.parametrize(
    ("name", "start", "kind"),
    [("uv.lock", "", "Lock"), ("a.go", "// Code generated by x. DO NOT EDIT.\n", "Generated")],
)
def test_what_a_program_wrote_starts_folded(name, start, kind):
    reader, _ = opened(start + NUMBERED, start + CHANGED, name, {0: [("turn 1", "comment")]})
    assert texts(reader) == [f"{kind} file, folded: +2 −2 in 2 hunks"]
    assert (rules(reader), reader.hunk()) == (["turn 1"], 0)
    reader.slide(1)
    reader.open(name, lambda: opened(start + NUMBERED, start + CHANGED, name)[1])
    assert under_cursor(reader) == "line 10"


def test_renames_and_modes_show_with_or_without_lines():
    options = {"old_path": "old.txt", "modes": (0o100644, 0o100755)}
    reader, _ = opened("a\n", "b\n", **options)
    assert texts(reader) == ["renamed from old.txt · mode 100644 → 100755", "a", "b"]
    reader, _ = opened("a\n", "a\n", headings={0: [("unsure", "flag")]}, **options)
    assert reader.frame().placeholder == "Renamed from old.txt, mode 100644 → 100755"
    assert rules(reader) == ["unsure"]
