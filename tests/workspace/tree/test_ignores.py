import random
import shutil

import pytest

from tests.workspace.tree.projects import commit, expect, files, files_by_git, git, rows, write


@pytest.mark.parametrize(
    ("rules", "shown", "hidden"),
    [
        (b"d/**\n!d/keep.txt", ["d/keep.txt"], ["d/other.txt"]),
        (b"build\n!keep.log", ["keep.log"], ["build/keep.log"]),
        (b"out/", ["a/out"], ["out/a"]),
        (b"*\n!d/\n!*.py\n!.gitignore", ["d/a.py"], ["d/a.txt", "e/a.py"]),
        (b"\xef\xbb\xbffoo\r\n# caf\xe9\r\nbar\r\n", ["baz"], ["foo", "bar"]),
        (b"build\\\n!\n[z-a]\nlast", ["build", "m"], ["last"]),
        (b"*.log", [":(top)a", "-n", "a\nb", "*"], [":!a.log", "a\nb.log"]),
    ],
)
def test_rules_mean_what_they_do_to_git(project, watch, rules, shown, hidden):
    write(project, *shown, *hidden)
    (project / ".gitignore").write_bytes(rules)
    assert files(watch(project)) == {".gitignore", *shown}


def test_deeper_rules_win(project, watch):
    write(project, "a.log", "sub/a.log", "sub/b.log")
    write(project, ".gitignore", text="*.log\n.gitignore")
    write(project, "sub/.gitignore", text="!a.log")
    assert files(watch(project)) == {"sub/a.log"}


def test_tracked_files_show_though_they_match(repository, watch):
    write(repository, "a.log", "b.log", "build/kept", "build/junk")
    git(repository, "add", "a.log", "build/kept")
    write(repository, ".gitignore", text="*.log\nbuild")
    assert files(watch(repository)) == {".gitignore", "a.log", "build/kept"}


def test_private_and_global_excludes_apply(repository, watch, home):
    write(repository, "private", "global", "shown")
    write(repository, ".git/info/exclude", text="private")
    write(home, ".config/git/ignore", text="global")
    assert files(watch(repository)) == {"shown"}


def test_subfolder_obeys_the_rules_above_it(repository, watch):
    write(repository, "sub/a.log", "sub/a.py")
    write(repository, ".gitignore", text="*.log")
    assert files(watch(repository / "sub")) == {"a.py"}


def test_root_that_its_repository_ignores_is_not_empty(repository, watch):
    write(repository, "vendor/library/a.py")
    write(repository, ".gitignore", text="vendor/")
    assert files(watch(repository / "vendor/library")) == {"a.py"}


def test_nested_repository_has_its_own_rules(repository, watch):
    write(repository, "inner/a.log", "inner/a.tmp")
    git(repository / "inner", "init")
    write(repository, ".git/info/exclude", text="*.log")
    write(repository, "inner/.git/info/exclude", text="*.tmp")
    assert [path for path, _, _ in rows(watch(repository))] == ["inner", "inner/a.log"]


def test_patterns_serve_where_git_is_missing(repository, watch, monkeypatch, home):
    write(repository, "a.log", "a.py")
    write(repository, ".gitignore", text="*.log")
    monkeypatch.setenv("PATH", str(home))
    assert files(watch(repository)) == {".gitignore", "a.py"}


def test_changed_rules_apply_at_once_and_mark_nothing_else(project, watch):
    write(project, "deep/er/a.log", "deep/er/a.tmp")
    write(project, ".gitignore", text="*.log")
    live = watch(project)
    write(project, "new", text="*.tmp\n")
    (project / "new").rename(project / ".gitignore")
    expect(live, files, {".gitignore", "deep/er/a.log"})
    assert [path for path, _, mark in rows(live) if mark] == [".gitignore"]


def test_rules_outside_the_tree_and_forced_adds_apply_at_once(repository, watch, home):
    names = {"private", "global", "chosen", "above"}
    write(repository / "sub", *names)
    live = watch(repository / "sub")
    write(repository, ".git/info/exclude", text="private")
    expect(live, files, names - {"private"})
    write(home, ".config/git/ignore", text="global")
    expect(live, files, {"chosen", "above"})
    write(repository, ".gitignore", text="above")
    expect(live, files, {"chosen"})
    write(home, "excludes", text="chosen")
    git(repository, "config", "core.excludesFile", home / "excludes")
    expect(live, files, {"global"})
    git(repository, "add", "-f", "sub/private")
    expect(live, files, {"global", "private"})
    git(repository, "rm", "--cached", "sub/private")
    expect(live, files, {"global"})
    assert not any(mark for _, _, mark in rows(live))


def test_sparse_checkout_shows_what_exists(repository, watch):
    write(repository, "in/a", "out/b")
    commit(repository)
    git(repository, "sparse-checkout", "set", "in")
    live = watch(repository)
    assert [path for path, _, _ in rows(live)] == ["in", "in/a"]
    git(repository, "sparse-checkout", "set", "out")
    expect(live, files, {"out/b"})


def test_repository_that_was_met_half_made_is_taken_up(tmp_path, watch):
    write(tmp_path, "inner/private", "inner/shown")
    write(tmp_path, "inner/.git/info/exclude", text="private")
    live = watch(tmp_path)
    assert files(live) == {"inner/private", "inner/shown"}
    git(tmp_path / "inner", "init")
    expect(live, files, {"inner/shown"})


NAMES = ["a", "b", "c.log", "d.py"]
RULES = [
    *("a", "/a", "a/", "b/**", "**/b", "a/b", "a/*", "*.log", "/*/c.log", "a/**/d.py"),
    *("?", "[ab]", "*", "!*.log", "!a", "!b/", "!d.py", "!*/"),
]


def change_something(root, chance):
    path, other = (root.joinpath(*chance.choices(NAMES, k=chance.randint(1, 3))) for _ in "12")
    try:
        match chance.choice(["write"] * 4 + ["rules", "remove", "move"]):
            case "write":
                write(root, path, text=str(chance.random()))
            case "rules":
                # A size of its own, since two writes can fall in one tick of the file clock.
                text = "\n".join(chance.sample(RULES, 3)) + "\n" * chance.randrange(4000)
                write(root, path.with_name(".gitignore"), text=text)
            case "remove":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            case "move":
                path.rename(other)
    except OSError:
        pass  # Chance asked for the impossible, such as a file inside a file.


@pytest.mark.parametrize("seed", range(8))
def test_tree_equals_gits_list_after_any_changes(project, watch, home, seed):
    chance = random.Random(seed)
    git(home, "init", "oracle")
    oracle = f"--git-dir={home / 'oracle/.git'}", f"--work-tree={project}"
    live = watch(project)
    for _ in range(10):
        for _ in range(8):
            change_something(project, chance)
            if chance.random() < 0.3:
                live.step()
        expect(live, files, files_by_git(project, *oracle))


@pytest.mark.parametrize("seed", range(4))
def test_tree_equals_gits_list_as_the_index_and_excludes_change(repository, watch, seed):
    chance = random.Random(seed)
    for _ in range(20):
        change_something(repository, chance)
    live = watch(repository)
    for _ in range(6):
        for _ in range(5):
            change_something(repository, chance)
        match chance.choice(["exclude", "force", "forget"]):
            case "exclude":
                write(repository, ".git/info/exclude", text="\n".join(chance.sample(RULES, 2)))
            case "force":
                git(repository, "add", "-Af")
            case "forget":
                git(repository, "read-tree", "--empty")
        # Git also lists a tracked file whose place a folder has taken.
        listed = {path for path in files_by_git(repository) if not (repository / path).is_dir()}
        expect(live, files, listed)
