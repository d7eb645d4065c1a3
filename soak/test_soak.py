"""The real Claude Code, offline, for a long time. `make soak` runs it; CI does not."""

import contextlib
import os
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from cltree.core.state import log_path
from soak.driver import CHURN_FOLDERS, churning, play_turn, quit_cleanly, replies
from soak.usage import megabytes_of_each, own_processes, usage
from tests.e2e.journeys import start_claude
from tests.real_claude import RealClaude

TURNS = int(os.environ.get("SOAK_TURNS", 200))
SEED = int(os.environ.get("SOAK_SEED", 1))
SHORT_TURNS = 10
MEMORY_GROWTH = 1.05
SLACK = {"open files": 2, "watches": CHURN_FOLDERS / 2, "threads": 2, "processes": 0}


def assert_no_exception_was_logged():
    log = Path(log_path())
    text = log.read_text() if log.exists() else ""
    print(f"log: {text or 'empty'}")
    assert "Traceback" not in text


@pytest.mark.timeout(1800)
def test_a_long_conversation_stays_flat(start, claude, project):
    claude.prepare(replies("long", TURNS), permission_mode="acceptEdits")
    app, chance, samples = start_claude(start, claude), random.Random(SEED), []
    with churning(project / "churn", SEED):
        for turn in range(1, TURNS + 1):
            play_turn(app, chance, project, "long", turn)
            with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError):
                samples.append(usage(processes := own_processes(app)))
                if turn % 10 == 0:
                    print(f"turn {turn}: {samples[-1]} {megabytes_of_each(processes)}", flush=True)
    quit_cleanly(app)
    assert_no_exception_was_logged()

    # The first quarter is the warm-up: views, lexers and caches load on first use.
    quarter = len(samples) // 4
    early, late = (
        {name: statistics.median(sample[name] for sample in part) for name in samples[0]}
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    print(f"second quarter: {early}\nlast quarter: {late}")
    assert early["watches"] > 0
    limits = {name: early[name] + slack for name, slack in SLACK.items()}
    limits["memory MB"] = early["memory MB"] * MEMORY_GROWTH
    assert {name: late[name] for name in limits if late[name] > limits[name]} == {}


def test_two_copies_share_a_project(start, project, tmp_path_factory):
    apps = {}
    for name in ("left", "right"):
        claude = RealClaude(tmp_path_factory.mktemp(name))
        claude.prepare(replies(name, SHORT_TURNS + 1), permission_mode="acceptEdits")
        apps[name] = start_claude(start, claude)

    def converse(name):
        chance = random.Random(f"{SEED} {name}")
        for turn in range(1, SHORT_TURNS + 1):
            play_turn(apps[name], chance, project, name, turn)

    with churning(project / "churn", SEED), ThreadPoolExecutor(2) as pool:
        list(pool.map(converse, apps))
        quit_cleanly(apps["left"])
        play_turn(apps["right"], random.Random(SEED), project, "right", SHORT_TURNS + 1)
        quit_cleanly(apps["right"])
    assert_no_exception_was_logged()
