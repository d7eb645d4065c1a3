"""The repository's conversations: what the hooks have seen, joined with the supervisor's list."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cltree.claude import job
from cltree.claude.launch import Launch
from cltree.claude.process import has_run_since
from cltree.claude.supervisor import Supervised, all_conversations
from cltree.conversations.model import STATES, Listed, in_order
from cltree.conversations.places import Places
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout
from cltree.workspace.registry import root_of

_SILENT_NS = 86_400 * 10**9
"""After this long, one whose process is not known counts as ended."""
_HOOKS_ALONE = "this list has only what the hooks have seen"
_BY_STATUS = {"waiting": "blocked", "busy": "working"}
_BY_TASK = {"blocked": "blocked", "done": "done", "failed": "error", "stopped": "ended"}


class Listing(NamedTuple):
    conversations: list[Listed]
    problem: str = ""
    """Why one of the two sources is missing."""


class _Seen(NamedTuple):
    id: str
    run: str
    seen: int
    name: str
    state: str
    process: int
    command: str | None
    checkout: int | None
    origin: str | None


def list_conversations(project: Checkout, claude: Launch | None, absence: str = "") -> Listing:
    """With no `claude` to ask, it has only what the hooks have seen. `absence` says why."""
    project = _what_is_left(project)
    places, problem = Places(project), f"{absence}; {_HOOKS_ALONE}" * bool(absence)
    try:
        heard = _heard(project, places)
    except CltreeError as error:
        heard, problem = [], str(error)
    if claude:
        try:
            heard = _joined(heard, all_conversations(claude, project.path), places)
            _keep_names(project, heard, places)
        except CltreeError as error:
            problem = f"{error}; {_HOOKS_ALONE}"
    return Listing(in_order(_current(heard, places)), problem)


def find(project: Checkout, conversations: Sequence[Listed], name: str) -> Listed:
    """By its id, its name, or its worktree's. A worktree needs no conversation to be found."""
    places = Places(project)
    named = (
        [each for each in conversations if each.id == name]
        or [each for each in conversations if each.name == name]
        or [each for each in conversations if name in (places.name_of(each.root), each.branch)]
        or [
            Listed(top, name, "ended", top, branch)
            for top, branch in places.branches.items()
            if name and name in (os.path.basename(top), branch)
        ]
    )
    if not named:
        raise CltreeError(f"no conversation is called {name}; see cltree conversations list")
    if len({each.root for each in named}) > 1:
        ids = ", ".join(each.id for each in named)
        raise CltreeError(f"several conversations are called {name}; give one's id: {ids}")
    return named[0]


def _what_is_left(project: Checkout) -> Checkout:
    """For a worktree that was deleted under the app, the main checkout that it lay in."""
    if not project.path.is_dir():
        for folder in project.path.parents:
            if (
                os.path.lexists(folder / ".git")
                and project.root in Places(Checkout(folder)).branches
            ):
                return Checkout(folder)
    return project


def _heard(project: Checkout, places: Places) -> list[Listed]:
    """Newest first, each under its latest id."""
    known = [project, *map(Checkout, places.branches)]
    with next((each for each in known if each.is_known), project).database() as ledger:
        query = f"SELECT {', '.join(_Seen._fields)} FROM conversations ORDER BY seen DESC"
        rows = [_Seen(*row) for row in ledger.run(query)]
    by_id, runs, found = {row.id: row for row in rows}, dict[str, list[str]](), []
    for row in rows:
        runs.setdefault(row.run, []).append(row.id)
    forked = {row.origin: row for row in rows}
    root_by_id = cache(root_of)
    for row in rows:
        is_job = job.is_job(row.run)
        is_latest = runs[row.run][0] == row.id if is_job else _is_latest(row, forked.get(row.id))
        if not (is_latest and row.checkout is not None and (root := root_by_id(row.checkout))):
            continue
        sessions = dict.fromkeys([row.id, *runs[row.run] * is_job])
        while (
            origin := by_id[next(reversed(sessions))].origin
        ) in by_id and origin not in sessions:
            sessions[origin or ""] = None
        found.append(
            Listed(
                job.id_in(row.run) or row.id,
                row.name or places.name_of(root),
                _state_by_hooks(row),
                root,
                places.branch_at(root),
                row.run,
                tuple(sessions),
                is_job,
                row.command,
                row.process,
            )
        )
    return found


def _is_latest(row: _Seen, fork: _Seen | None) -> bool:
    """A fork in the same run, or in the background, takes its origin's place."""
    if not fork or not (fork.run == row.run or job.is_job(fork.run)):
        return True
    return row.seen > fork.seen and row.state != "ended"


def _state_by_hooks(row: _Seen) -> str:
    if row.state not in STATES or row.state == "ended":
        return "ended"
    if row.process:  # One that is killed sends no event.
        return row.state if has_run_since(row.process, row.seen) else "ended"
    return row.state if time.time_ns() - row.seen < _SILENT_NS else "ended"


def _joined(heard: list[Listed], supervised: list[Supervised], places: Places) -> list[Listed]:
    by_id, joined = {each.id: each for each in heard}, []
    for each in supervised:
        known = by_id.pop(each.id or each.session, None)
        twin = by_id.pop(each.session, None)  # Its hooks did not know that it is in the background.
        known = known or twin
        # Only the hooks see EnterWorktree, and a stopped one is listed where it began.
        root = places.root_for(str(each.folder))
        if known and not (root and each.pid and places.is_worktree(root)):
            root = known.root
        if not root:
            continue
        joined.append(
            Listed(
                each.id or each.session,
                _own_name(each, places) or places.name_of(root),
                _state(each, known.state if known else ""),
                root,
                places.branch_at(root),
                job.run_of(each.id) if each.id else known.run if known else "",
                known.sessions if known else (),
                bool(each.id),
                process=each.pid,
                waiting_for=each.waiting_for,
            )
        )
    return [*joined, *by_id.values()]


def _own_name(supervised: Supervised, places: Places) -> str:
    """Claude Code calls one with none by its id, or by its first folder and two hex digits."""
    if supervised.id:
        return supervised.name * (supervised.name != supervised.id)
    folders = map(_letters, (supervised.folder.name, *map(os.path.basename, places.branches)))
    derived = re.fullmatch(r"(.+)-[0-9a-f]{2}", supervised.name)
    return "" if derived and _letters(derived[1]) in folders else supervised.name


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _state(supervised: Supervised, by_hooks: str) -> str:
    status, task = supervised.status, _BY_TASK.get(supervised.state)
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if not status:
        return task or ("working" if supervised.state == "working" else by_hooks or "unknown")
    if by_hooks in ("idle", "error"):  # It calls one that has had no prompt "blocked".
        return by_hooks
    return task or ("done" if by_hooks == "done" else "idle")


def _keep_names(project: Checkout, conversations: list[Listed], places: Places) -> None:
    """Hooks are not given them, yet must tell one Claude of another."""
    names = {
        each.sessions[0]: each.name
        for each in conversations
        if each.sessions and each.name != places.name_of(each.root)
    }
    with suppress(CltreeError):
        with project.database() as ledger:
            kept = ledger.run("SELECT id, name FROM conversations WHERE name != ''").fetchall()
        if new := names.items() - set(kept):
            with project.database(writes=True) as ledger:
                for session, name in new:
                    text = name.encode(errors="replace").decode()
                    ledger.run("UPDATE conversations SET name = ? WHERE id = ?", text, session)


def _current(conversations: list[Listed], places: Places) -> list[Listed]:
    """One that has ended stays only to stand for a worktree, whose work may be yet to land."""
    current = [each for each in conversations if each.state != "ended"]
    roots = {each.root for each in current}
    for each in conversations:
        if each.root not in roots and places.is_worktree(each.root):
            roots.add(each.root)
            current.append(each)
    return current
