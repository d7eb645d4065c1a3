import pytest

from cltree.workspace.tree.ranking import Ranker, matched_positions

PROJECT = [
    *("README.md", "docs/read_me_first.md", "src/reader_menu.py", "maintain.py", "domain/x.py"),
    *("src/app/main.py", "tests/test_main.py", "src/billing/handler.py", "src/cart/handler.py"),
    *("billing_handler_notes/a.txt", "web/FileTree.tsx", "web/after.tsx", "src/user_service.go"),
    *("src/users/advice.go", "Makefile", "make/files.txt"),
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("readme", "README.md"),
        ("main", "src/app/main.py"),
        ("test main", "tests/test_main.py"),
        ("billing handler", "src/billing/handler.py"),
        ("handler cart", "src/cart/handler.py"),
        ("cart/h", "src/cart/handler.py"),
        ("filetree", "web/FileTree.tsx"),
        ("FT", "web/FileTree.tsx"),
        ("userserv", "src/user_service.go"),
        ("makefile", "Makefile"),
    ],
)
def test_typical_queries(query, best):
    assert Ranker(PROJECT).rank(query)[0] == best


def test_a_bound_on_candidates_keeps_the_best():
    crowd = [f"x/c_a_r_t{number}" for number in range(5000)]
    assert Ranker([*crowd, "é/cart.py"]).rank("cart", 10)[0] == "é/cart.py"
    scattered = [f"x/c{'z' * 20}a{'z' * 20}rzzzzzzt{number}" for number in range(50)]
    assert Ranker([*scattered, "cart/x"]).rank("cart", 10)[0] == "cart/x"


def test_each_word_is_highlighted_where_it_counted():
    assert matched_positions("ab cd", ["cd/ab/ab"]) == [(0, 1, 6, 7)]


@pytest.mark.parametrize("query", ["\udcff", "a" * 5000, "!^$'\\", "İß", "\0"])
def test_odd_queries_are_plain_text(query):
    assert Ranker([query, "other"]).rank(query, 1) == [query]
