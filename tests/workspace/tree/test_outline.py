from hypothesis import given
from hypothesis import strategies as st

from cltree.workspace.tree.model import ROOT, Kind, ancestors, join, make_listing, split
from cltree.workspace.tree.outline import Outline

folders = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)


@given(st.sets(folders), st.sets(folders))
def test_rows_are_a_walk_of_the_open_folders(existing, opened):
    existing = {ROOT, *existing, *(above for path in existing for above in ancestors(path))}
    opened = opened | {ROOT}
    listings = {}
    for folder in existing:
        kinds = {split(path)[1]: Kind.FOLDER for path in existing if split(path)[0] == folder}
        kinds.pop("", None)
        listings[folder] = make_listing(kinds | {"file": Kind.FILE}, {}, show_hidden=True)

    def walk(folder, branches):
        for name in listings[folder].names:
            path, own = join(folder, name), (*branches, name != "file")
            yield path, own
            if path in opened:
                yield from walk(path, own)

    outline = Outline(listings, opened)
    assert [(row.path, row.branches) for row in outline] == list(walk(ROOT, ()))
    assert [outline.find(row.path) for row in outline] == list(range(len(outline)))
