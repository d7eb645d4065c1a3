"""What a hook prints for Claude Code."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.claude.guard.checks import Verdict

_SHOWN_WARNINGS = 3


class Answer:
    def __init__(self) -> None:
        self.context = ""  # For Claude.
        self.warnings: list[str] = []  # For the user.
        self.verdict: Verdict | None = None

    def tell(self, text: str | None) -> None:
        self.context = "\n\n".join(filter(None, (self.context, text)))

    def as_json(self, event_name: str) -> dict[str, object]:
        from cltree.core.wording import printable

        specific = {"additionalContext": self.context} if self.context else {}
        warnings = self.warnings
        if verdict := self.verdict:
            warnings = warnings + verdict.warnings
            if refusal := verdict.refusal:
                reason = f"cltree refused this (code {refusal.code}): {refusal.message}"
                specific |= {"permissionDecision": "deny", "permissionDecisionReason": reason}
            elif verdict.doubts:
                reason = printable(f"cltree leaves this edit to you: {verdict.doubts[0]}")
                specific |= {"permissionDecision": "ask", "permissionDecisionReason": reason}
        output: dict[str, object] = {}
        if specific:
            output["hookSpecificOutput"] = {"hookEventName": event_name, **specific}
        if warnings:
            lines = (f"cltree: {printable(each)}" for each in warnings[:_SHOWN_WARNINGS])
            output["systemMessage"] = "\n".join(lines)
        return output
