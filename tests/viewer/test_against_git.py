import shutil
import subprocess

import pytest

from cltree.app.review.baselines import Comparison, head_baseline
from cltree.viewer.reader import Reader
from cltree.workspace.committed import as_git_compares


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True)


def commit(root, files, *settings):
    git(root, "init", "-q")
    for setting in settings:
        git(root, "config", *setting.split("="))
    for name, data in files.items():
        (root / name).write_bytes(data)
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")


def against_head(root, name):
    reader = Reader(str(root))
    comparison = Comparison(lambda method, *arguments: getattr(reader, method)(*arguments))
    assert comparison.show(name, [head_baseline(root)]) == ""
    return reader.frame()


@pytest.mark.parametrize("after", [b"a\r\nB\r\nc\r\n", b"a\nB\nc\n", b"a\r\nB\nc\n"])
@pytest.mark.parametrize("before", [b"a\r\nb\r\nc\r\n", b"a\nb\nc\n"])
@pytest.mark.parametrize(
    ("autocrlf", "attribute"),
    [("true", ""), ("input", ""), ("false", ""), ("true", "-text"), ("false", "text eol=crlf")],
)
def test_line_ends_count_as_in_git(root, autocrlf, attribute, before, after):
    files = {"a.txt": before, ".gitattributes": f"a.txt {attribute}\n".encode()}
    commit(root, files, f"core.autocrlf={autocrlf}")
    (root / "a.txt").write_bytes(after)
    added, removed, _ = git(root, "diff", "--numstat").split()
    assert against_head(root, "a.txt").tally == (int(added), int(removed))


def test_unchanged_lines_take_the_working_ends_and_others_the_usual_one(root):
    commit(root, {"a.txt": b"a\nb\nc\nd\n"}, "core.autocrlf=input")
    (root / "a.txt").write_bytes(working := b"a\r\nc\nd\r\n")
    assert as_git_compares(root, "a.txt", b"a\nb\nc\nd\n", working) == b"a\r\nb\r\nc\nd\r\n"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_file_in_lfs_is_compared_by_content(root):
    git(root, "init", "-q")
    git(root, "lfs", "install", "--local")
    commit(root, {"a.csv": b"a,b\n1,2\n", ".gitattributes": b"*.csv filter=lfs -text\n"})
    assert "oid sha256" in git(root, "show", "HEAD:a.csv")
    (root / "a.csv").write_bytes(b"a,b\n1,2\n3,4\n")
    assert against_head(root, "a.csv").tally == (1, 0)


def test_a_new_mode_shows_if_git_would_see_it(root):
    commit(root, {"run": b"true\n"})
    (root / "run").chmod(0o600)
    assert against_head(root, "run").placeholder == "No changes"
    (root / "run").chmod(0o700)
    assert against_head(root, "run").placeholder == "Mode 100644 → 100755"
    git(root, "config", "core.fileMode", "false")
    assert against_head(root, "run").placeholder == "No changes"
