import os
import subprocess

import pytest

from cltree.workspace.content.client import ContentSearch
from cltree.workspace.content.model import MOST_HITS, MOST_IN_A_FILE, Query
from tests.needs import need_program
from tests.workspace.tree.projects import commit, git, write


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture(params=["rg", "git"])
def search(request, root, tmp_path, monkeypatch):
    """Search with a PATH that has git, and perhaps ripgrep."""
    (programs := tmp_path / "bin").mkdir()
    for name in {"git", request.param}:
        (programs / name).symlink_to(need_program(name))
    searches = []

    def search(*query, waits=True):
        if not searches:
            with monkeypatch.context() as patch:
                patch.setenv("PATH", str(programs))
                searches.append(ContentSearch(str(root)))
        searches[0].ask(Query(*query))
        searches[0].wait(60, (MOST_HITS + 1) * waits)
        return searches[0]

    yield search
    searches[0].worker.stop()


def paths(found):
    assert not found.latest.problem
    return [hit.path for hit in found.hits]


def test_it_searches_what_the_tree_shows(root, search):
    git(root, "init")
    write(root, "kept.log", ".github/new.yaml", text="needle")
    commit(root)
    write(root, "dropped.log", "inner/own.log", "inner/skipped", ".git/note", text="needle")
    git(root / "inner", "init")
    write(root, ".gitignore", text="*.log")
    write(root, "inner/.gitignore", text="skipped")
    (root / "link").symlink_to("dropped.log")
    os.mkfifo(root / "pipe")
    assert paths(search("needle")) == [".github/new.yaml", "inner/own.log", "kept.log"]


def test_ignored_files_among_many_stay_out(root, search):
    shown = ["src/deep/a", *(f"src/{name}" for name in "abcdefgh")]
    write(root, *shown, "src/x.log", "src/deep/y.log", text="needle")
    write(root, ".gitignore", text="*.log")
    assert paths(search("needle")) == shown


def test_text_patterns_case_and_globs_outside_a_repository(root, search):
    write(root, "src/a.py", "b.txt", "ignored", text="a.c\nabc\nÉté 42\n")
    write(root, ".gitignore", text="ignored")
    assert [hit[:3] for hit in search("a.c").hits] == [("src/a.py", 1, "a.c"), ("b.txt", 1, "a.c")]
    assert [hit.line for hit in search(r"a.c|\d\d", True, "*.py").hits] == [1, 2, 3]
    assert paths(search("été", False, "!src/")) == ["b.txt"]
    assert paths(search("ABC")) == []
    assert search("a(", True).latest.problem.startswith("Bad pattern: ")
    assert search("a", False, "[z-a]").latest.problem.startswith("Bad glob: ")


def test_queries_and_names_stay_text(root, search):
    names, queries = ["-", "--help", ":(top)*", "a\nb", "c\udcff"], ["--version", "$(id); -e"]
    write(root, *names, text="\n".join(queries))
    for query in queries:
        assert sorted(paths(search(query))) == names


def test_no_configured_program_runs(root, search, tmp_path, monkeypatch):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    program.chmod(0o755)
    git(root, "init")
    write(root, "a", text="needle")
    write(root, ".gitattributes", text="* diff=x filter=x")
    commit(root)
    for name in ("core.fsmonitor", "core.pager", "diff.x.textconv", "filter.x.clean"):
        git(root, "config", name, program)
    write(tmp_path, "rgrc", text=f"--pre={program}\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(tmp_path / "rgrc"))
    assert paths(search("needle")) == ["a"]
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "grep", "--textconv", "needle"], cwd=root, capture_output=True)
    assert (tmp_path / "ran").exists()


def test_binary_files_are_skipped_and_long_lines_cut(root, search):
    write(root, "a.bin", "c.bin", text="\0needle\n")
    write(root, "b.txt", text="needle" + "x" * 10_000_000 + "\nthe needle\n")
    hits = search("needle").hits
    assert [(hit.path, hit.line, len(hit.text)) for hit in hits] == [
        ("b.txt", 1, 120),
        ("b.txt", 2, 10),
    ]


def test_a_million_hits_are_cut_short_and_a_new_query_replaces_them(root, search):
    write(root, *(f"{number}.txt" for number in range(100)), text="hay\n" * 10_000)
    write(root, "last", text="needle")
    found = search("hay")
    assert (len(found.hits), found.latest.is_partial) == (MOST_HITS, True)
    assert max(hit.line for hit in found.hits) == MOST_IN_A_FILE
    search("ha", waits=False)
    assert paths(search("needle")) == ["last"]


def test_a_new_query_ends_a_search_that_would_never_finish(root, tmp_path, monkeypatch):
    write(root, "a", text="needle")
    os.mkfifo(started := tmp_path / "started")
    stall = f'case "$*" in *stall*) echo > {started}; exec sleep 600;; esac'
    write(tmp_path, "bin/rg", text=f'#!/bin/sh\n{stall}\nexec {need_program("rg")} "$@"\n')
    (tmp_path / "bin/rg").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    search = ContentSearch(str(root))
    try:
        search.ask(Query("stall"))
        started.read_text()
        search.ask(Query("needle"))
        search.wait(60, 1)
        assert paths(search) == ["a"]
    finally:
        search.worker.stop()
