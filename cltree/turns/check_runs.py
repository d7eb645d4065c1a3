"""The run that stands for each check, and whether the files have changed since."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cltree.claude.shell.checks import TESTS, Check
from cltree.core.git import GitError, split_paths
from cltree.turns.checks import FAILED, PASSED, UNKNOWN
from cltree.turns.model import ABSENT, CLAUDE, NOBODY
from cltree.turns.records import Records, open_records, unpack
from cltree.turns.snapshots.snapshot import newest
from cltree.turns.steps import FOR_EVER, REFUSED, RUNNING, Step, find_steps
from cltree.workspace.checkout import Checkout

_BY_PRODUCT = re.compile(
    r"""(?x)(^|/)(__pycache__|\.\w+_cache|\.cache|\.tox|\.nox|\.hypothesis|node_modules|htmlcov
        |\.nyc_output|test-results|[^/]+\.egg-info)/
    |(^|/)(\.coverage(\.[^/]+)?|coverage\.(xml|json|out)|junit\.xml|lcov\.info|\.eslintcache)$
    |\.(pyc|log|tsbuildinfo)$|/$"""
)
_SOURCE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|vue|go|rs|rb|java|kt|swift|cs|php|exs?|[ch](pp)?|cc)$")
_ALL_TESTS = {"./...", "test", "tests", "test/", "tests/", "discover", "--workspace", "--all"}


class Run(NamedTuple):
    check: Check
    verdict: str
    step: Step
    is_out_of_date: bool = False

    @property
    def is_partial(self) -> bool:
        return self.check.kind == TESTS and not _ALL_TESTS.issuperset(self.check.scope)


class Watched(NamedTuple):
    """What a watcher of the files has seen."""

    since: int
    last_change: int = 0
    vanished: Sequence[tuple[int, int]] = ()
    """Of files that came and went again, both times."""


def is_by_product(path: str) -> bool:
    return bool(_BY_PRODUCT.search(path))


def standing_runs(
    checkout: Checkout, conversations: Collection[str], watched: Watched
) -> tuple[list[Run], bool]:
    """One for each check, failures first; and whether Claude has changed any file."""
    own = f"conversation IN ({', '.join('?' * len(conversations))})"
    with open_records(checkout) as records:
        where = f"{own} AND state NOT IN (?, ?) AND json_array_length(details, '$.checks')"
        runs = _not_superseded(find_steps(records, where, *conversations, RUNNING, REFUSED))
        turns = f"SELECT number FROM turns WHERE {records.own} AND {own}"
        changed = records.database.run(
            f"SELECT 1 FROM changes WHERE {records.own} AND author = ? AND turn IN ({turns})",
            *(CLAUDE, *conversations),
        ).fetchone()
        chosen: dict[tuple[str, str], Run] = {}
        for run in sorted(runs, key=lambda run: run.verdict == FAILED):
            chosen[run.check.name, run.check.folder * (run.verdict == FAILED)] = run
        tree, scanned = newest(records)[1], _last_scan(records)
        runs = [
            run._replace(is_out_of_date=_has_aged(records, run, watched, scanned))
            for run in chosen.values()
        ]
    # Git runs outside the transaction, which would hold up the hooks.
    runs = [
        run._replace(is_out_of_date=True)
        if not run.is_out_of_date and _differ(checkout, run.step.details.get("tree", tree), tree)
        else run
        for run in runs
    ]
    order = FAILED, UNKNOWN, PASSED
    runs.sort(key=lambda run: (order.index(run.verdict), run.is_out_of_date, -run.step.id))
    named: dict[str, Run] = {}
    for run in runs:
        named.setdefault(run.check.name, run)
    return list(named.values()), bool(changed)


def _not_superseded(steps: Iterable[Step]) -> list[Run]:
    runs: list[Run] = []
    for step in steps:
        checks = [Check(*each) for each in step.details["checks"]]
        verdicts = step.details.get("verdicts", [UNKNOWN] * len(checks))
        for run in map(Run, checks, verdicts, [step] * len(checks)):
            runs = [*(earlier for earlier in runs if not _supersedes(run, earlier)), run]
    return runs


def _supersedes(run: Run, earlier: Run) -> bool:
    new, old = run.check, earlier.check
    if (new.name, new.folder) != (old.name, old.folder):
        return False
    if run.verdict == UNKNOWN and earlier.verdict == FAILED:
        tree = earlier.step.details.get("tree")
        if run.step.details.get("tree", tree) == tree:  # Nothing has been done about it.
            return False
    if not new.scope or new.scope == old.scope or new.scope == ["./..."]:
        return True
    if any(word.startswith("-") for word in new.scope):
        return False
    starts = tuple(path.rstrip("/") + end for path in new.scope for end in ("/", "::"))
    paths = [word for word in old.scope if "/" in word or word in new.scope]
    return bool(paths) and all(f"{path}/".startswith(starts) for path in paths)


def _last_scan(records: Records) -> int:
    times = f"SELECT scanned AS time FROM turns WHERE {records.own}"
    times += f" UNION SELECT started FROM runs WHERE {records.own}"
    return int(records.database.run(f"SELECT max(time) FROM ({times})").fetchone()[0] or 0)


def _has_aged(records: Records, run: Run, watched: Watched, scanned: int) -> bool:
    step = run.step
    if step.finished == FOR_EVER:
        return False
    is_unwatched = max(step.finished, scanned) < watched.since
    if is_unwatched or watched.last_change > step.finished:
        return True
    if any(came < step.announced and step.finished < went for came, went in watched.vanished):
        return True
    restores = f"SELECT 1 FROM turns WHERE {records.own} AND conversation = '' AND started > ?"
    if records.database.run(restores, step.finished).fetchone():
        return True
    statement = f"SELECT path, old, new, author, changed FROM changes WHERE {records.own}"
    rows = records.database.run(
        f"{statement} AND seen > ? AND seen <= ? AND author != ?",
        *(step.announced, step.finished, NOBODY),
    )
    for name, old, new, author, changed in rows:
        if unpack(new).is_ignored:
            continue
        path = os.fsdecode(name)
        if abs(changed) < (step.began or step.announced) or is_by_product(path):
            continue
        # Someone saved a source file while it ran.
        was_saved = author != CLAUDE and _SOURCE.search(path) and unpack(old) != ABSENT
        if run.check.precedes_write or (run.check.is_alone and was_saved):
            return True
    return False


@lru_cache(maxsize=64)
def _differ(checkout: Checkout, old: str, new: str) -> bool:
    if old == new:
        return False
    try:
        names = checkout.repository.store.git("diff-tree", "-r", "-z", "--name-only", old, new)
    except GitError:  # It has been pruned.
        return True
    return not all(map(is_by_product, split_paths(names)))
