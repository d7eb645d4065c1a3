"""What Claude Code puts in a checkout that is no part of it: worktrees and placeholders."""

import pytest

from cltree.workspace.tree.file_list import list_files
from cltree.workspace.tree.model import Mark, Status
from tests.workspace.tree.projects import commit, expect, git, marks, write


def listed(root):
    return list_files(root, show_hidden=True, depth=None)


@pytest.mark.parametrize("place", [".claude/worktrees/fix", "fix", "src/fix"])
@pytest.mark.parametrize("made", ["before", "after", "in an empty folder"])
def test_a_worktree_is_no_part_of_the_checkout_around_it(repository, watch, place, made):
    write(repository, "src/a.py")
    commit(repository)
    if made == "in an empty folder":
        (repository / place).mkdir(parents=True)
    live = watch(repository) if made != "before" else None
    git(repository, "worktree", "add", place)
    live = live or watch(repository)
    write(repository, f"{place}/theirs.py", "mine.py")
    expect(live, lambda live: live.statuses.of("mine.py"), Status.UNTRACKED)
    expect(live, marks, {"mine.py": Mark.CREATED})
    assert not [path for path in live.index.paths() if "fix" in path]
    assert live.statuses.listed_in("") == {"mine.py": Status.UNTRACKED}
    assert listed(repository) == ["src/a.py", "mine.py"]

    git(repository, "worktree", "remove", "-f", place)
    (repository / "mine.py").unlink()
    expect(live, marks, {})


def test_another_repositorys_worktree_is_shown(repository, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    git(other, "init")
    write(other, "lib.py")
    commit(other)
    git(other, "worktree", "add", str(repository / "vendor"))
    assert listed(repository) == ["vendor/lib.py"]


def test_only_an_empty_read_only_file_of_such_a_name_is_a_placeholder(repository, watch):
    live = watch(repository)
    (repository / ".claude/.cc-writes").mkdir(parents=True)
    for name in (".bashrc", ".idea", ".claude/settings.json", "py.typed"):
        (repository / name).touch(0o444)
    (repository / ".zshrc").touch()
    write(repository, ".profile")
    (repository / ".profile").chmod(0o444)
    real = [".profile", ".zshrc", "py.typed"]
    expect(live, marks, dict.fromkeys(real, Mark.CREATED))
    expect(live, lambda live: sorted(live.statuses.listed_in("")), real)
    assert listed(repository) == real
