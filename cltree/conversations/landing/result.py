"""What one landing did, or why it did nothing."""

from __future__ import annotations

from dataclasses import dataclass, field

from cltree.core.errors import CltreeError
from cltree.core.secrets import mask_tokens

_FILES_NAMED = 50


class Refusal(CltreeError):
    """Nothing was changed. The status is that of the result."""

    def __init__(self, cause: str, status: str = "refused") -> None:
        super().__init__(cause)
        self.status = status


@dataclass
class Result:
    name: str
    status: str = "refused"
    """``landed``, ``nothing``, ``conflict``, ``failed``, ``uncommitted`` or ``refused``."""
    error: str | None = None
    branch: str | None = None
    onto: str | None = None
    old_sha: str | None = None
    new_sha: str | None = None
    """The commit that the hub held."""
    commits: int = 0
    conflicts: list[str] = field(default_factory=list)
    check: str | None = None
    checked: bool = False
    """Whether a check ran and passed."""
    check_status: int | None = None
    output: str = ""
    """The end of a failed check's, with tokens masked."""
    log_path: str | None = None
    worktree: str | None = None
    uncommitted: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    main_uncommitted: list[str] = field(default_factory=list)
    in_the_way: list[str] = field(default_factory=list)
    removed: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if self.status == "nothing":
            return f"nothing to land: {self.onto} has every commit of {self.name}"
        if self.status != "landed":
            return f"{self.name} did not land: {self.error}"
        verdict = "the check passed" if self.checked else "no check was run"
        return f"landed {self.name} on {self.onto} at {str(self.new_sha)[:7]}; {verdict}"

    @property
    def as_prompt(self) -> str:
        """The cause of a conflict or a failed check, for the conversation that can fix it."""
        advice = f"Merge {self.onto} into your branch, fix that, and commit. Do not rebase."
        if self.status == "conflict":
            files = [f"- {path}" for path in self.conflicts[:_FILES_NAMED]]
            files += ["- and more"] * (len(self.conflicts) > _FILES_NAMED)
            lines = [f"Your branch conflicts with {self.onto}:", *files]
        else:
            failed = f"`{self.check}` fails with status {self.check_status}"
            lines = [f"Merged with {self.onto}, {failed}. The end of its output:", "", self.output]
        return mask_tokens("\n".join([*lines, "", advice]))
