import unicodedata

from cltree.workspace.tree.search import Search
from tests.workspace.tree.projects import expect, files, write


def searcher(live, show_hidden=False, depth=None):
    return Search(live.index, show_hidden=show_hidden, depth=depth)


def paths(hits):
    return [hit.path for hit in hits]


def test_a_name_beats_a_folder_and_scattered_letters(tmp_path, watch):
    write(tmp_path, "m/a/i/n.txt", "src/deep/main.py", "mainly/other.py", "unrelated")
    search = searcher(watch(tmp_path))
    assert paths(search.find("main.py"))[0] == "src/deep/main.py"
    assert paths(search.find("py deep")) == ["src/deep/main.py"]


def test_case_matters_only_with_a_capital(tmp_path, watch):
    write(tmp_path, "x/Readme", "y/readme")
    search = searcher(watch(tmp_path))
    assert set(paths(search.find("read"))) == {"x/Readme", "y/readme"}
    assert paths(search.find("Read")) == ["x/Readme"]


def test_decomposed_name_is_found_and_highlighted_by_character(tmp_path, watch):
    name = unicodedata.normalize("NFD", "é/한글.md")
    write(tmp_path, name)
    [hit] = searcher(watch(tmp_path)).find("글.m")
    assert (hit.path, hit.matched) == (name, (3, 4, 5))


def test_hidden_files_come_last_and_deep_ones_follow_the_view(tmp_path, watch):
    write(tmp_path, "note", ".config/note", "a/b/note")
    live = watch(tmp_path)
    assert paths(searcher(live).find("note")) == ["note", "a/b/note", ".config/note"]
    assert paths(searcher(live, True, 2).find("note")) == ["note", ".config/note"]


def test_search_follows_the_disk(tmp_path, watch):
    write(tmp_path, "note1")
    live = watch(tmp_path)
    search = searcher(live)
    (tmp_path / "note1").rename(tmp_path / "note2")
    expect(live, files, {"note2"})
    assert paths(search.find("note")) == ["note2"]
