"""Which checkout of a repository a folder is in. It reads git's files, as hooks have no time."""

from __future__ import annotations

import os

_LONGEST_LINK = 5000


class Worktree:
    def __init__(self, top: str, git_folder: str, common_folder: str) -> None:
        self.top, self.git_folder, self.common_folder = top, git_folder, common_folder

    @property
    def is_linked(self) -> bool:
        return self.git_folder != self.common_folder

    @property
    def main(self) -> str | None:
        """The top of the repository's main checkout. A bare one has none."""
        folder, name = os.path.split(self.common_folder)
        return folder if name == ".git" else None if self.is_linked else self.top

    @property
    def is_bare(self) -> bool:
        """It only holds worktrees, as a folder with ``.bare`` in it does."""
        has_index = os.path.exists(os.path.join(self.git_folder, "index"))
        return not (self.is_linked or has_index or os.path.isdir(os.path.join(self.top, ".git")))


def worktree_at(folder: str) -> Worktree | None:
    """Only if the folder is the top of one."""
    git_folder = os.path.join(folder, ".git")
    if not os.path.isdir(git_folder):
        if not (link := _read(git_folder)).startswith("gitdir: "):
            return None
        git_folder = os.path.join(folder, link.removeprefix("gitdir: "))
    common = os.path.join(git_folder, _read(os.path.join(git_folder, "commondir")))
    return Worktree(folder, os.path.realpath(git_folder), os.path.realpath(common))


def worktrees_around(path: str) -> list[Worktree]:
    """Nearest first, for a real path."""
    found = [worktree_at(path)]
    while path != (path := os.path.dirname(path)):
        found.append(worktree_at(path))
    return [worktree for worktree in found if worktree]


def all_worktrees(own: Worktree) -> list[Worktree]:
    """Those of its repository that are still on the disk, the main one first."""
    records = os.path.join(own.common_folder, "worktrees")
    try:
        folders = [os.path.join(records, name) for name in sorted(os.listdir(records))]
    except OSError:
        folders = []
    links = (os.path.join(folder, _read(os.path.join(folder, "gitdir"))) for folder in folders)
    tops = [own.main, *(os.path.realpath(os.path.dirname(link)) for link in links), own.top]
    found = (worktree_at(top) for top in dict.fromkeys(tops) if top)
    return [e for e in found if e and e.common_folder == own.common_folder and not e.is_bare]


def has_other_worktrees(root: str) -> bool:
    return any(all_worktrees(own)[1:] for own in worktrees_around(root)[:1])


def is_other_worktree(root: str, folder: str) -> bool:
    """Whether a folder in a checkout is another of its repository, and so no part of it."""
    inner, around = worktree_at(folder), worktrees_around(root)[:1]
    return any(
        inner and inner.is_linked and inner.common_folder == own.common_folder and not own.is_bare
        for own in around
    )


def checkout_root(project: str, folder: str) -> str:
    """Where a conversation works that was started in `project`, and is now in `folder`."""
    project, folder = os.path.realpath(project), os.path.realpath(folder)
    around = worktrees_around(project) if folder != project else []
    if not around or (own := around[0]).is_bare:
        return project
    siblings = (
        each for each in worktrees_around(folder) if each.common_folder == own.common_folder
    )
    if not (now := next(siblings, None)) or now.top == own.top or now.is_bare:
        return project
    twin = now.top + project.removeprefix(own.top)  # The project may be a folder of the repository.
    return twin if f"{folder}/".startswith(f"{twin}/") else now.top


def share_a_repository(one: str, other: str) -> bool:
    first, second = (worktrees_around(os.path.realpath(each))[:1] for each in (one, other))
    return any(a.common_folder == b.common_folder for a in first for b in second)


def _read(path: str) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return os.fsdecode(file.read(_LONGEST_LINK) or b"").rstrip("\r\n").replace("\0", "")
    except OSError:
        return ""
