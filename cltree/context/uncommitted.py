"""The user's work that is not in a commit yet."""

from pathlib import Path

from cltree.core.git import GitError, run_git, split_paths
from cltree.core.rule_files import SlowPatternError


def uncommitted(root: Path) -> set[str] | None:
    """The files that differ from the last commit, or None where git cannot say."""
    try:
        unstaged = run_git(root, "ls-files", "-zmo", "--exclude-standard")
        staged = run_git(root, "diff", "-z", "--cached", "--name-only", "--relative")
    except (GitError, SlowPatternError):
        return None
    return set(split_paths(unstaged + staged))
