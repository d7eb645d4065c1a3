"""How a hook knows that it serves a background conversation, which Claude Code calls a job.

Such a conversation inherits the variables of whichever run first started the supervisor, so it
counts as a run of its own. Hooks import this module, so it must stay quick to load.
"""

import json
import os

from cltree.workspace.worktrees import share_a_repository

FOLDER_VARIABLE = "CLAUDE_JOB_DIR"
_RUN_PREFIX = "job-"


def run_of(job: str) -> str:
    return _RUN_PREFIX + job


def id_in(run: str) -> str:
    """The supervisor's id for a background conversation, or nothing for another run."""
    return run.removeprefix(_RUN_PREFIX) * is_job(run)


def is_job(run: str) -> bool:
    return run.startswith(_RUN_PREFIX)


def current_run(root: str) -> str:
    """The run that this process works for in a project, if any."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        return run_of(os.path.basename(os.path.normpath(folder)))
    project = os.path.realpath(os.environ.get("CLTREE_PROJECT") or root)
    is_own = project == root or share_a_repository(project, root)
    return os.environ.get("CLTREE_RUN", "") if is_own else ""


def moved_from() -> str:
    """The session id that this conversation had before it went to the background, if known."""
    try:
        with open(os.path.join(os.environ[FOLDER_VARIABLE], "state.json"), "rb") as file:
            return str(json.load(file)["movedFromSessionId"])
    except (OSError, ValueError, LookupError, TypeError):  # The file is not documented.
        return ""
