import os
import random

import pytest

from cltree.claude.guard.links import SearchTimeoutError
from cltree.claude.guard.protected import protecting_pattern
from cltree.core.git import join_paths, run_git, split_paths


@pytest.fixture
def root(tmp_path):
    for name in ("project/vault/deep/key", "project/src/a.py", "project/src/b.py", "away/c.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    return tmp_path / "project"


def is_protected(root, patterns, name):
    return protecting_pattern(str(root), [patterns], f"{root}/{name}") is not None


def test_patterns_mean_what_they_mean_to_git(tmp_path):
    run_git(tmp_path, "init", "-q")
    chance = random.Random(1)
    names = ["a", "b", "ab", "a.b", "1", "*", "a ", "#a", "!a", "]", "-"]
    parts = [*names, "**", "**", "a*", "*b", "?", "*a*b", "[ab]", "[!a]", "[^a-b]*", "[b-a]", "[]]"]
    parts += ["[[:digit:]]", "[a-]", r"\*", r"a\ ", r"\#a", r"\!a", "[a", "a**"]
    paths = sorted({"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(60)})
    for _ in range(80):
        patterns = [
            chance.choice(["", "", "/", "!"])
            + "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))
            + chance.choice(["", "", "/"])
            for _ in range(4)
        ]
        patterns = [pattern.replace("a**/", "a*/") for pattern in patterns]  # Gits differ on it.
        (tmp_path / ".gitignore").write_text("\n".join(patterns))
        answer = run_git(
            tmp_path, "check-ignore", "-z", "--stdin", stdin=join_paths(paths), accept=(0, 1)
        )
        ours = [path for path in paths if is_protected(tmp_path, patterns, path)]
        assert ours == split_paths(answer), patterns


@pytest.mark.parametrize(
    "name",
    [
        *("vault/deep/key", "src/../vault//./deep/key", "../project/vault/new/file"),
        *("src/to_key", "src/to_deep/key", "src/to_deep/../new", "src/to_nothing", "src/hard"),
        *("../away/to_project/vault/x", "../away/hard"),
    ],
)
@pytest.mark.parametrize("pattern", ["/vault/", "vault"])
def test_every_way_into_a_protected_folder(root, pattern, name):
    (root / "src/to_key").symlink_to("../vault/deep/key")
    (root / "src/to_deep").symlink_to(root / "vault/deep")
    (root / "src/to_nothing").symlink_to("../vault/new")
    (root / "../away/to_project").symlink_to(root)
    os.link(root / "vault/deep/key", root / "src/hard")
    os.link(root / "vault/deep/key", root / "../away/hard")
    assert is_protected(root, [pattern], name)
    assert not is_protected(root, [pattern], "src/a.py")


@pytest.mark.parametrize("patterns", [["/vault/deep/.env", "/data/"], [".env", "data/"]])
def test_what_a_protected_name_links_to_is_protected(root, patterns):
    (root / "vault/deep/.env").symlink_to("../../src/a.py")
    (root / "data").symlink_to("../away")
    for name in ("src/a.py", "../away/c.py", "../away/new", "data/c.py"):
        assert is_protected(root, patterns, name), name
    assert not is_protected(root, patterns, "src/b.py")


def test_patterns_stop_at_the_project(root):
    assert not is_protected(root, ["*.py"], "../away/c.py")
    assert not is_protected(root, ["*.py"], "../project2/c.py")


def test_letter_case_counts_only_where_the_disk_tells_it_apart(tmp_path):
    (tmp_path / "readme").touch()
    if not (tmp_path / "README").exists():
        assert not is_protected(tmp_path, ["/Café/*.KEY"], "CAFE\u0301/a.key")
        os.link(tmp_path / "readme", tmp_path / "README")  # As a case-blind disk would answer.
    assert is_protected(tmp_path, ["/Café/*.KEY"], "CAFE\u0301/a.key")


def test_link_loops_and_patterns_that_backtrack_end(root):
    (root / "loop").symlink_to("loop")
    (root / "src/up").symlink_to("..")
    assert not is_protected(root, ["*.key"], "loop/a")
    assert not is_protected(root, ["*a" * 40 + "b", "**/a/" * 40 + "b"], "a/" * 90 + "a" * 200)


def test_the_search_is_bounded_but_an_exact_path_is_always_followed(root):
    (root / "vault/deep/.env").symlink_to("../../src/a.py")
    with pytest.raises(SearchTimeoutError):
        protecting_pattern(str(root), [[".env"]], f"{root}/src/a.py", until=0)
    assert protecting_pattern(str(root), [["/vault/deep/.env"]], f"{root}/src/a.py", until=0)
