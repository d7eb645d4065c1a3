from cltree.workspace.tree.file_list import list_files
from cltree.workspace.tree.model import Kind, make_listing
from tests.workspace.tree.projects import write

NAMES = ["2.md", "10.md", "ch.md", "ch01.md", "ch1.md", "Ch2.md", "ch10.md", "v1.9", "v1.10"]


def test_the_tree_and_ls_sort_numbers_by_their_value(tmp_path):
    assert make_listing(dict.fromkeys(NAMES[::-1], Kind.FILE), {}, False).names == NAMES
    paths = [f"{folder}/{name}" for folder in ("part9", "part10") for name in NAMES]
    write(tmp_path, *paths)
    assert list_files(tmp_path, show_hidden=False, depth=None) == paths
