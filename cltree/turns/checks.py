"""How the checks of a step ended.

A step's details hold its `checks` from its start. Its end adds their `verdicts`, the end of its
`output`, and the `tree` of the files as it left them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from cltree.claude.shell.checks import BUILD, LINT, OTHER, TESTS, TYPES, Check
from cltree.core.secrets import mask_tokens
from cltree.turns.records import Records
from cltree.turns.snapshots.snapshot import newest
from cltree.turns.steps import Step

PASSED, FAILED, UNKNOWN = "passed", "failed", "unknown"
OUTPUT_CHARACTERS = 8000
_CONTEXT_CHARACTERS = 10_000
# A time limit, a program that is not there, or a signal that someone sent.
_CUT_SHORT = (124, 126, 127, 129, 130, 137, 143)
_ESCAPES = r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"
_FAILURES = {
    TESTS: r"""^[= ]*[1-9]\d*[ ](failed|failing|errors?[ ]in[ ]\d)\b | ^FAILED[ ] | ^(---[ ])?FAIL\b
        | ^[ ]*(Tests|Test[ ]Files|Test[ ]Suites):?[ ]+[1-9]\d*[ ]failed | ^test[ ]result:[ ]FAILED
        | ^\d+[ ](examples?|tests?),[ ][1-9]\d*[ ]failures? | ^FAILURES! | ^Failed![ ]
        | ^[#ℹ][ ]fail[ ][1-9] | ^[= ]*\d+[ ]passed,.{0,80}[ ][1-9]\d*[ ]errors?[ ]in[ ]\d""",
    LINT: r"""^Found[ ][1-9]\d*[ ]errors?(\.$|[ ]\(\d+[ ]fixed,[ ][1-9])
        | ^✖[ ]\d+[ ]problems?[ ]\([1-9] | ^Would[ ]reformat""",
    TYPES: r"""^Found[ ][1-9]\d*[ ]errors?[ ]in[ ] | \berror[ ]TS\d+:
        | ^[1-9]\d*[ ]errors?,[ ]\d+[ ]warnings?,""",
    BUILD: r"^Failed[ ]to[ ]compile | ^error[ ]during[ ]build | ^ninja:[ ]build[ ]stopped",
}
# These say that something failed, and not what kind of thing.
_ANY_FAILURE = r"""^g?make(\[\d+\])?:[ ]\*\*\*[ ].{0,200}Error[ ]\d+$ | \bBUILD[ ]FAIL(ED|URE)\b
    | ^error:[ ]could[ ]not[ ]compile"""


def note_end(records: Records, step: Step, status: int | None, output: str) -> None:
    # It is masked before it is cut, as half a token would pass.
    text = re.sub(_ESCAPES, "", output[-OUTPUT_CHARACTERS - _CONTEXT_CHARACTERS :])
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    checks = [Check(*each) for each in step.details["checks"]]
    step.details.update(
        verdicts=verdicts_of(checks, status, text),
        output=mask_tokens(text)[-OUTPUT_CHARACTERS:].encode(errors="replace").decode().strip("\n"),
        tree=newest(records)[1],
    )


def verdicts_of(checks: Sequence[Check], status: int | None, output: str) -> list[str]:
    """Output can tell of a failure, and never of a pass."""
    kinds = {kind for kind, signs in _FAILURES.items() if re.search(f"(?mx){signs}", output)}
    has_failure = bool(kinds or re.search(f"(?mx){_ANY_FAILURE}", output))

    def verdict(check: Check) -> str:
        is_shown = has_failure if len(checks) == 1 else check.kind in kinds
        if status == 0 and check.passes_with_line:  # A script may have swallowed a status.
            is_doubted = check.kind in kinds or (check.kind == OTHER and has_failure)
            return UNKNOWN if is_doubted else PASSED
        if status and status not in _CUT_SHORT and check.fails_with_line:
            return FAILED
        is_only_one = all(other.name == check.name for other in checks if other.kind == check.kind)
        return FAILED if is_shown and is_only_one else UNKNOWN

    return [verdict(check) for check in checks]
