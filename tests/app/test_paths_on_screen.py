from pathlib import Path

import pytest

from cltree.app.editor import editor_command
from cltree.app.find.paths_on_screen import paths_in
from cltree.terminal.emulator.terminal import Terminal
from tests.workspace.tree.projects import write

LONG = "a-long-folder/with-a-long-name/in-it.py"


@pytest.mark.parametrize(
    ("shown", "places"),
    [
        ("See src/a.py:12, and `b.py`.", [("src/a.py", 12), ("b.py", 0)]),
        ("● Read(src/a.py) no/such.py:3", [("src/a.py", 0)]),
        ('File "my file.txt", line 7', [("my file.txt", 7)]),
        ("@src/a.py#L4-9 b.py(5,1)", [("src/a.py", 4), ("b.py", 5)]),
        ("in app/(x)/[id].tsx:2", [("app/(x)/[id].tsx", 2)]),
        ("the terminal wraps this: src/a.py:338", [("src/a.py", 338)]),
        (f"  {LONG[:28]}\n  {LONG[28:]}:5", [(LONG, 5)]),
        (f"  {LONG[:14]}\n  {LONG[14:]}:12\n  34 more", [(LONG, 1234)]),
        ("  look at the line in b.py:12\n  34 tests fail", [("b.py", 12)]),
        ("  open my\n  file.txt now", [("my file.txt", 0)]),
        ("a test of a.py:1", [("src/a.py", 1)]),
        ("\x1b]8;;file://{}/b.py#L9\x1b\\this\x1b]8;;\x1b\\", [("b.py", 9)]),
        ("file://{}/my%20file.txt:3", [("my file.txt", 3)]),
    ],
)
def test_the_paths_that_a_screen_names(tmp_path, shown, places):
    write(tmp_path, "src/a.py", "a.py", "b.py", "my file.txt", "test", "app/(x)/[id].tsx", LONG)
    terminal = Terminal(30, 12, 0)
    terminal.feed(shown.format(tmp_path).replace("\n", "\r\n").encode())
    found = paths_in(terminal.frame().rows, [f"{tmp_path}/src", str(tmp_path)])
    assert [(each.path, each.line) for each in found] == [
        (f"{tmp_path}/{path}", line) for path, line in places
    ]


@pytest.mark.parametrize(
    ("editor", "command"),
    [
        ("/bin/nvim -p", ["/bin/nvim", "-p", "+7", "/{a} b"]),
        ("code --wait", ["code", "--wait", "--goto", "/{a} b:7"]),
        ("env A=1 hx", ["env", "A=1", "hx", "/{a} b:7"]),
        ("unheard-of", ["unheard-of", "/{a} b"]),
    ],
)
def test_each_editor_is_given_the_line_in_its_own_way(editor, command):
    assert editor_command(editor, Path("/{a} b"), 7) == command
