import codecs
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cltree.claude.guard.editing import replace, rewritten
from cltree.core.errors import CltreeError
from cltree.core.text import TextFile


@pytest.fixture
def cltree(tmp_path):
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-m", "cltree", *arguments]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True)

    return run


@pytest.fixture
def code(cltree):
    def run(command, *arguments, stdin=b""):
        result = cltree(command, "--json", *arguments, stdin=stdin)
        report = json.loads(result.stdout)
        assert report["ok"] == (report["code"] == 0) == (result.returncode == 0)
        assert report["message"]
        return report["code"]

    return run


def test_a_file_must_be_read_and_unchanged(cltree, code, tmp_path):
    file, edit = tmp_path / "a", ("edit", "a", "--old", "-x", "--new", "--")
    assert code("read", "a") == 4
    file.write_text("-x\n")
    assert (code(*edit), code("write", "a")) == (6, 2)
    assert cltree("read", "a").stdout == b"-x\n"
    assert code(*edit, "--agent", "other") == 6
    before = file.stat()
    file.write_text("-x!")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    refused = cltree("write", "a")
    assert (refused.returncode, code(*edit), file.read_text()) == (1, 7, "-x!")
    assert b"(code 7)" in refused.stderr
    assert json.loads(cltree("read", "a", "--json").stdout)["content"] == "-x!"
    assert (code(*edit), file.read_text()) == (0, "--!")
    assert (code("write", "a", stdin=b"mine"), file.read_text()) == (0, "mine")


def test_a_file_keeps_its_form_through_edit_and_write(cltree, code, tmp_path):
    file = tmp_path / "a"
    file.write_bytes("é\r\nb\r\n".encode("utf-16"))
    assert cltree("read", "a").stdout == "é\r\nb\r\n".encode()
    assert code("edit", "a", "--old=é\nb", "--new", "메\n모") == 0
    assert file.read_bytes() == "메\r\n모\r\n".encode("utf-16")
    assert code("write", "a", stdin=b"c\n") == 0
    assert file.read_bytes() == "c\r\n".encode("utf-16")


def test_commands_are_strict_in_any_mode_and_stop_at_broken_settings(code, settings_file, tmp_path):
    settings_file.write_text('[guard]\nmode = "off"\nprotected = ["*.lock"]')
    assert code("write", "a.lock") == 2
    settings_file.write_text("[guard")
    assert code("write", "a.lock") is None
    assert not (tmp_path / "a.lock").exists()


def test_a_large_file_that_changes_while_it_is_printed_is_not_read(code, tmp_path):
    (tmp_path / "a").write_bytes(b"x" * 9_000_000)
    command = [sys.executable, "-m", "cltree", "read", "a"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        (tmp_path / "a").write_bytes(b"y" * 9_000_000)
        reader.stdout.read()
    assert (reader.returncode, code("write", "a")) == (1, 2)


def test_protection_holds_in_an_ascii_locale(code, settings_file, monkeypatch):
    settings_file.write_text('[guard]\nprotected = ["/café/"]', encoding="utf-8")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    assert (code("write", "café/a"), code("write", "tea/a")) == (2, 0)


def test_a_pipe_is_refused(code, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (code("read", "pipe"), code("write", "pipe")) == (4, 4)


def test_of_agents_that_read_the_same_only_one_writes(code, tmp_path):
    (tmp_path / "a").write_text("start")
    agents = ["x", "y", "z"]
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda name: code("read", "a", "--agent", name), agents)) == {0}
        codes = [*pool.map(lambda n: code("write", "a", "--agent", n, stdin=n.encode()), agents)]
    assert sorted(codes) == [0, 7, 7]
    assert (tmp_path / "a").read_text() == agents[codes.index(0)]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (codecs.BOM_UTF8 + b"a\n", "a", "é", codecs.BOM_UTF8 + "é\n".encode()),
        (b"\xfe\xff\0a", "a", "b", b"\xfe\xff\0b"),
        ("a".encode("utf-32"), "a", "b", "b".encode("utf-32")),
        (b"caf\xe9\n", "é", "è", b"caf\xe8\n"),
        (b"\xc3\xa9 \xff a", "a", "é", b"\xc3\xa9 \xff \xc3\xa9"),  # UTF-8, with a stray byte.
        (b"a\rb\r", "a\nb", "c\nd", b"c\rd\r"),
        (b"a\r\nb\nc\r\nd\n", "b\nc", "x\ny", b"a\r\nx\ny\r\nd\n"),
        (b"a\r\nb\nc\nb\n", "\nb", "\nx", b"a\r\nx\nc\nx\n"),
    ],
)
def test_an_edit_changes_only_the_bytes_that_it_names(before, old, new, after):
    document = TextFile(before)
    assert document.encode(replace(document.text, old, new)) == after


def test_what_the_encoding_cannot_hold_is_an_error():
    with pytest.raises(CltreeError, match="latin-1, which has no '메'"):
        rewritten(TextFile(b"caf\xe9"), "메".encode())


def test_binary_content_is_written_as_it_is():
    assert rewritten(TextFile(b"a\r\n"), b"\0\n\xff") == b"\0\n\xff"


def test_no_spelling_gets_a_write_past_an_unread_file(code, tmp_path):
    (tmp_path / "a").write_text("precious")
    assert code("write", "missing/../a", stdin=b"x") != 0
    assert (tmp_path / "a").read_text() == "precious"


def test_empty_input_empties_a_file_only_on_request(code, tmp_path):
    (tmp_path / "a").write_text("precious")
    assert (code("read", "a"), code("write", "a")) == (0, None)
    assert (tmp_path / "a").read_text() == "precious"
    assert (code("write", "a", "--allow-empty"), (tmp_path / "a").read_text()) == (0, "")


def test_a_project_protects_its_files_from_outside_too(code, tmp_path):
    (tmp_path / "inner/.cltree").mkdir(parents=True)
    (tmp_path / "inner/.cltree/config.toml").write_text('[guard]\nprotected = ["/keep"]\n')
    assert code("write", "inner/keep", stdin=b"x") == 2
    assert code("write", "keep", stdin=b"x") == 0


def test_windows_1252_is_read_and_kept(cltree, code, tmp_path):
    (tmp_path / "a").write_bytes(b"\x93hi\x94 \x80")
    assert cltree("read", "a").stdout.decode() == "“hi” €"
    assert code("edit", "a", "--old", "hi", "--new", "€") == 0
    assert (tmp_path / "a").read_bytes() == b"\x93\x80\x94 \x80"
