import json
import os
import shutil
import subprocess
import sys
from random import Random

import pytest

from cltree.workspace.tree.file_list import list_files
from cltree.workspace.tree.model import Kind
from tests.workspace.tree.projects import files_by_git, git, rows, write

NAMES = ["a", "B", "b", "a.b", "a-b", ".hid", "x.log", "é", "two words", ":top", "n\nl"]
PATTERNS = ["*.log", "a", "/B", "b/", "!a", "!x.log", "a/*", "**/é", ".*", "!b/", "a*b"]


def listed(root, show_hidden=True, depth=None, **options):
    return list_files(root, show_hidden=show_hidden, depth=depth, **options)


def commit(root):
    git(root, "add", "-A")
    git(root, "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-m", "t")


def in_tree(live):
    return [path for path, kind, _ in rows(live) if kind != Kind.FOLDER]


@pytest.fixture
def ls(tmp_path_factory):
    config = tmp_path_factory.mktemp("config")

    def run(root, *arguments, settings="", python=(), **environment):
        write(config, "cltree/config.toml", text=settings)
        return subprocess.run(
            [sys.executable, *python, "-m", "cltree", "ls", *arguments],
            cwd=root,
            env={**os.environ, "XDG_CONFIG_HOME": str(config), **environment},
            capture_output=True,
        )

    return run


def scatter(root, random, count):
    for _ in range(count):
        path = root.joinpath(*random.choices(NAMES, k=random.randint(1, 3)))
        if any(above.is_symlink() or above.is_file() for above in path.parents):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        match random.randrange(8):
            case 0:
                path.symlink_to(".")
            case 1:
                path.mkdir()
            case 2:
                (path.parent / ".gitignore").write_text("\n".join(random.sample(PATTERNS, 2)))
            case 3:
                pass
            case 4:
                path.with_name("\udcff").touch()
            case _:
                path.touch()


@pytest.mark.parametrize("seed", range(25))
def test_list_equals_gits_and_the_trees(repository, watch, seed):
    random = Random(seed)
    scatter(repository, random, 40)
    git(repository, "add", "-Af")
    scatter(repository, random, 40)
    # Git still lists a tracked file that has become a folder, or is now reached through a link.
    expected = {
        name
        for name in files_by_git(repository)
        if (path := repository / name).parent.resolve() == path.parent
        and (path.is_symlink() or path.is_file())
    }
    everything = listed(repository)
    assert expected
    assert sorted(everything) == sorted(expected)
    assert everything == in_tree(watch(repository))
    assert listed(repository, False, 2) == [
        path for path in everything if "/." not in f"/{path}" and path.count("/") < 2
    ]


def test_submodules_and_nested_repositories_have_their_own_rules(repository, watch):
    for name in ("module", "nested"):
        write(repository, f"{name}/kept.log", f"{name}/forced.tmp", f"{name}/gone.tmp")
        write(repository, f"{name}/.gitignore", text="*.tmp")
        git(repository / name, "init")
        git(repository / name, "add", "-f", "forced.tmp")
    commit(repository / "module")
    git(repository, "add", "module")
    write(repository, ".gitignore", text="*.log\nmodule")
    assert listed(repository, False) == [
        f"{folder}/{name}" for folder in ("module", "nested") for name in ("forced.tmp", "kept.log")
    ]
    assert listed(repository) == in_tree(watch(repository))


def test_sparse_files_and_pipes_are_left_out(repository):
    write(repository, "in/a", "in/pipe", "out/b")
    commit(repository)
    git(repository, "sparse-checkout", "set", "in")
    (repository / "in/pipe").unlink()
    os.mkfifo(repository / "in/pipe")
    assert listed(repository) == ["in/a"]


def test_a_subfolder_obeys_its_repository_unless_that_ignores_it(repository):
    write(repository, "src/a", "src/b.log", "src/forced.log", "build/a", "build/b.log")
    write(repository, ".gitignore", text="*.log\nbuild")
    git(repository, "add", "-f", "src/forced.log")
    assert listed(repository / "src") == ["a", "forced.log"]
    assert listed(repository / "build") == ["a", "b.log"]


@pytest.mark.parametrize(
    ("environment", "complaint"),
    [({"PATH": ""}, b""), ({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, b"dubious ownership")],
)
def test_patterns_stand_in_for_git(project, ls, environment, complaint):
    write(project, "a", "b.log")
    write(project, ".gitignore", text="*.log")
    done = ls(project, **environment)
    assert (done.returncode, done.stdout) == (0, b"a\n")
    if complaint and (project / ".git").exists():
        assert complaint in done.stderr
    else:
        assert not done.stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any folder")
@pytest.mark.parametrize("mode", [0o000, 0o400])
def test_an_unreadable_folder_gets_a_notice(project, mode):
    write(project, "a", "shut/b")
    (project / "shut").chmod(mode)
    notices = []
    found = listed(project, on_notice=notices.append)
    (project / "shut").chmod(0o700)
    assert (found, notices) == (["a"], ["cannot read shut: Permission denied"])


def test_names_are_safe_as_lines_and_exact_otherwise(tmp_path, ls):
    names = ["a\x1b[2J\n", "b\udcff", "é"]
    write(tmp_path, *names)
    assert ls(tmp_path).stdout.decode() == "a\\x1b[2J\\n\nb\\xff\né\n"
    assert ls(tmp_path, "-z").stdout == b"".join(os.fsencode(name) + b"\0" for name in names)
    assert json.loads(ls(tmp_path, "--json").stdout)["files"] == names
    assert ls(tmp_path, "-z", "b").stdout == b"b\xff\0"


def test_settings_give_the_defaults_and_flags_win(tmp_path, ls):
    write(tmp_path, ".a", "b", "c/d")
    settings = "show_hidden = true\ndepth = 1"
    assert ls(tmp_path, settings=settings).stdout == b".a\nb\n"
    assert ls(tmp_path, "--no-show-hidden", "-d0", settings=settings).stdout == b"c/d\nb\n"
    assert ls("/", "-p", tmp_path / "c").stdout == b"d\n"


def test_a_query_ranks_the_files_without_textual(tmp_path, ls):
    write(tmp_path, "main/other.py", "src/main.py", "unrelated")
    done = ls(tmp_path, "main", python=("-X", "importtime"))
    assert done.stdout == b"src/main.py\nmain/other.py\n"
    assert b"frizbee" in done.stderr
    assert b"textual" not in done.stderr
    assert ls(tmp_path, "nothing").stdout == b""


def test_bad_input_names_its_cause(tmp_path, ls):
    missing, wrong = ls(tmp_path, "-p", "absent"), ls(tmp_path, "-d", "deep")
    assert (missing.returncode, wrong.returncode) == (1, 2)
    assert b"cannot open absent" in missing.stderr
    assert b"whole number" in wrong.stderr
