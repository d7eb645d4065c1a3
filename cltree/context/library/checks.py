"""A check is a hook that ends with the check runner. Git's pre-commit hook can run it too."""

from pathlib import Path

PRE_COMMIT = ".cltree/hooks/pre-commit"
_RUNNER_START = b"\n# cltree's check runner"


def is_check(script: bytes) -> bool:
    return _RUNNER_START in script


def pre_commit_script() -> bytes:
    return (Path(__file__).parent / "pre_commit.sh").read_text("utf-8").encode()
