import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.claude.mentions import UnattachableError, change_directory, joined, mention

ROOT = Path("/project")
AWKWARD_NAMES = [
    *("src/a.py", "my file.txt", "메모", "copy(1)", "c++", "😀", "[x]", "*", "-rf", "$HOME"),
    *("~", "~draft", "~dir/f", "dot.", "dash-", " lead", "two  spaces", "no\u00a0break"),
    *("it's", 'a"b', '"lead', '"a"b', "a\\b", "a @b", "a:1", "%41", "x (agent)", "$id.tsx"),
]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("src/a.py", "@src/a.py"),
        ("my file.txt", '@"my file.txt"'),
        ("메모", '@"메모"'),
        ("c++", '@"c++"'),
        ('a"b', '@a"b'),
        ("~", '@"./~"'),
        (".", '@"."'),
    ],
)
def test_only_plain_names_go_unquoted(name, expected):
    assert mention(ROOT / name, ROOT, ROOT) == expected


@pytest.mark.parametrize("cwd", [ROOT / "sub", None])
def test_the_path_is_absolute_unless_claude_is_known_to_be_in_the_root(cwd):
    assert mention(ROOT / "src/a.py", ROOT, cwd) == "@/project/src/a.py"


def test_an_awkward_root_matters_only_to_absolute_paths():
    root = Path("/c#")
    assert mention(root / "a.cs", root, root) == "@a.cs"
    with pytest.raises(UnattachableError, match="line range"):
        mention(root / "a.cs", root, None)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("notes#1.md", "line range"),
        ('a "b', "both a quote and a space"),
        ('a"', "has a quote"),
        ("end ", "ends in a space"),
        ("end\ufeff", "control character"),
        ("a\nb", "control character"),
        ("dir\x1b[201~/a", "control character"),
        ("a\x9b", "control character"),
        (os.fsdecode(b"caf\xe9"), "not valid UTF-8"),
    ],
)
def test_a_name_that_cannot_be_attached_is_refused(name, reason):
    with pytest.raises(UnattachableError, match=reason) as caught:
        mention(ROOT / name, ROOT, ROOT)
    assert min(str(caught.value).encode()) >= 0x20


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS finds a file by either form")
def test_a_decomposed_name_is_refused():
    with pytest.raises(UnattachableError, match="NFD"):
        mention(ROOT / "cafe\u0301.md", ROOT, ROOT)


def test_claude_gets_its_folder_unquoted():
    assert change_directory(ROOT / "it's #1", is_claude=True) == "/cd /project/it's #1"
    with pytest.raises(UnattachableError, match="ends in a space"):
        change_directory(ROOT / "end ", is_claude=True)


@pytest.mark.parametrize("name", ["a b ", "it's", "$(touch x); *", "-"])
def test_a_shell_reaches_any_folder(tmp_path, name):
    (tmp_path / name).mkdir()
    command = change_directory(tmp_path / name, is_claude=False)
    output = subprocess.check_output(["sh", "-c", f"{command} && pwd"], cwd=tmp_path, text=True)
    assert output == f"{tmp_path / name}\n"


@pytest.mark.parametrize("is_claude", [True, False])
def test_a_folder_with_a_control_character_is_refused(is_claude):
    with pytest.raises(UnattachableError, match="control character"):
        change_directory(ROOT / "a\rb", is_claude=is_claude)


@pytest.mark.parametrize("has_moved", [False, True], ids=["relative", "absolute"])
def test_claude_code_attaches_awkward_names_and_folders(claude, tmp_path, has_moved):
    for name in [*AWKWARD_NAMES, "a folder/inner-entry", "root-entry"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"text-{name.encode().hex()}.")
    cwd = tmp_path / "src" if has_moved else tmp_path
    mentions = [mention(tmp_path / n, tmp_path, cwd) for n in [*AWKWARD_NAMES, "a folder", "."]]

    command = [claude.program, "--print", f"see{joined(mentions)}please"]
    subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    (request,) = claude.turns()
    assert [name for name in AWKWARD_NAMES if f"text-{name.encode().hex()}." not in request] == []
    assert "inner-entry" in request
    assert "root-entry" in request


HOSTILE_NAMES = [
    *("a$(touch RAN).txt", "a`touch RAN`", "${x:=$(touch RAN)}", "$[1]", "a;touch RAN;b"),
    *("a|touch RAN", "a&touch RAN", "a>RAN", 'a">RAN"b', 'a";>RAN;"b', "a\\", "a';>RAN;'b"),
    *('a"b', "it's", "$id.tsx", "a\\;>RAN", "a<(touch RAN)"),
    *("a'&touch RAN", "a'&A >RAN", "Bob's Q&A.md", "a'&touch"),
]


def spellings(spell):
    for name in HOSTILE_NAMES:
        with contextlib.suppress(UnattachableError):
            yield spell(ROOT / name)


@pytest.mark.parametrize("for_shell", [False, True])
def test_no_name_runs_in_a_shell_alone_or_beside_others(tmp_path, for_shell):
    mentions = list(spellings(lambda path: mention(path, ROOT, ROOT, for_shell=for_shell)))
    lines = [joined([each]) for each in mentions]
    lines += [joined([first, second, first]) for first in mentions for second in mentions]
    lines += spellings(lambda path: change_directory(path, is_claude=not for_shell))
    assert len(mentions) >= 9
    script = 'for line; do (eval "true $line"); if [ -e RAN ]; then echo "$line"; rm RAN; fi; done'
    done = subprocess.run(["bash", "-c", script, "-", *lines], cwd=tmp_path, capture_output=True)
    assert done.stdout == b""


@pytest.mark.parametrize("name", ["$id.tsx", "($lang).$.tsx", "Q&A.md", "[id].tsx", "(auth)"])
def test_names_that_frameworks_use_are_inserted(name):
    assert mention(ROOT / name, ROOT, ROOT) == f'@"{name}"'


@pytest.mark.parametrize("name", ["Bob's Q&A.md", "Bob's/R&D/plan.md", "Ann's P&L 2024.csv"])
def test_an_ampersand_that_starts_no_program_is_inserted(name):
    assert mention(ROOT / name, ROOT, ROOT) == f'@"{name}"'


def test_a_folder_with_shell_syntax_goes_behind_a_comment():
    assert change_directory(ROOT / "R&D", is_claude=True) == "/cd / #/../project/R&D"
