"""The real Claude Code, offline, for a long time. `make soak` runs it; CI does not."""

import contextlib
import os
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from cltree.core.state import log_path
from soak.driver import (
    CHURN_FOLDERS,
    churning,
    play_turn,
    quit_cleanly,
    replies,
    reply,
    review,
    start_conversation,
    switch_to,
)
from soak.usage import is_alive, megabytes_of_each, own_processes, usage
from tests.e2e.app import CLTREE, CTRL_Q
from tests.e2e.journeys import start_claude
from tests.real_claude import RealClaude, SharedClaude

TURNS = int(os.environ.get("SOAK_TURNS", 200))
SEED = int(os.environ.get("SOAK_SEED", 1))
SHORT_TURNS = 10
NAMES, TURNS_A_VISIT = ("one", "two"), 10
MEMORY_GROWTH = 1.05
SLACK = {"open files": 2, "watches": CHURN_FOLDERS / 2, "threads": 2, "processes": 0}


def assert_nothing_was_logged():
    log = Path(log_path())
    assert (log.read_text() if log.exists() else "") == ""


def speaker(turn):
    return NAMES[(turn - 1) // TURNS_A_VISIT % len(NAMES)]


@pytest.mark.timeout(120 + 10 * TURNS)
def test_two_long_conversations_stay_flat(start, project, settings_file, tmp_path_factory):
    claude = SharedClaude(tmp_path_factory.mktemp("claude"))
    claude.keep_no_log()
    settings_file.write_text('args = ["--permission-mode", "acceptEdits"]\n')
    folders = {name: project / ".claude/worktrees" / name for name in NAMES}
    turns = [(speaker(turn), turn) for turn in range(1, TURNS + 1)]
    script = [each for name, turn in turns for each in reply(folders[name], name, turn)]
    chance, samples, began = random.Random(SEED), [], time.monotonic()

    with claude.serve(script, project):
        nsenter, *flags = claude.prefix
        app = start(*flags, CLTREE, program=nsenter, env=claude.env, columns=200, rows=40)
        app.wait_for_status("Claude: idle")
        for name in reversed(NAMES):
            start_conversation(app, name)
        with churning([folder / "churn" for folder in folders.values()], SEED):
            for name, turn in turns:
                play_turn(app, chance, folders[name], name, turn)
                with contextlib.suppress(psutil.Error, ProcessLookupError, FileNotFoundError):
                    samples.append(usage(processes := own_processes(app)))
                    if turn % 10 == 0:
                        figures = f"{samples[-1]} {megabytes_of_each(processes)}"
                        seconds = round(time.monotonic() - began)
                        print(f"turn {turn}, {seconds} s: {figures}", flush=True)
                if speaker(turn + 1) != name:
                    review(app)
                    switch_to(app, speaker(turn + 1))
        ours = own_processes(app)
        app.send(CTRL_Q)
        assert app.wait_for_exit() == 0
        assert app.unrestored() == []
        app.wait_until(lambda: not any(map(is_alive, ours)), "the end of cltree's processes")
    assert_nothing_was_logged()

    # The first quarter is the warm-up: views, lexers and caches load on first use.
    quarter = len(samples) // 4
    early, late = (
        {name: statistics.median(sample[name] for sample in part) for name in samples[0]}
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    print(f"second quarter: {early}\nlast quarter: {late}")
    assert early["watches"] > 0
    limits = {name: early[name] + slack for name, slack in SLACK.items()}
    limits |= {name: early[name] * MEMORY_GROWTH for name in ("memory MB", "app MB")}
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

    with churning([project / "churn"], SEED), ThreadPoolExecutor(2) as pool:
        list(pool.map(converse, apps))
        quit_cleanly(apps["left"])
        play_turn(apps["right"], random.Random(SEED), project, "right", SHORT_TURNS + 1)
        quit_cleanly(apps["right"])
    assert_nothing_was_logged()
