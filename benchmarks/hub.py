"""Syncs of a monorepo, beside git clone and git status."""

import json
import os
import subprocess
import time

from benchmarks.repositories import git, monorepo
from benchmarks.rig import CLTREE, Result, alternate, milliseconds_to_run
from cltree.core.state import state_dir

ROUNDS = 5
IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")


def syncs(scratch):
    root, remote = (scratch / "hub").resolve(), monorepo(scratch)
    # The clone that is timed is also the project: this commits, and only reads from the remote.
    clone = milliseconds_to_run(["git", "clone", "-q", remote, root])
    try:
        yield from measure(root, clone)
    finally:
        # Deleting 200,000 files takes longer than the measures, so both go at once.
        hubs = os.path.join(state_dir(), "hubs")
        for deletion in [subprocess.Popen(["rm", "-rf", "--", folder]) for folder in (root, hubs)]:
            deletion.wait()


def measure(root, clone):
    path = os.fsdecode(git(root, "ls-files", "-z", "services")).split("\0")[0]

    def sync():
        started = time.perf_counter()
        argv = [CLTREE, "hub", "sync", "--json", "-p", root]
        output = subprocess.run(argv, capture_output=True, check=True).stdout
        elapsed = (time.perf_counter() - started) * 1000
        if (
            git(json.loads(output)["hub_path"], "show", f"HEAD:{path}")
            != (root / path).read_bytes()
        ):
            raise SystemExit("a sync left the commit out")
        return elapsed

    def commit():
        (root / path).write_text(f"{time.time_ns()}\n")
        git(root, *IDENTITY, "commit", "-qam", "Change")

    def commit_and_sync():
        commit()
        return sync()

    def commit_and_run():
        commit()
        started = time.perf_counter()
        argv = [CLTREE, "hub", "run", "-p", root, "--", "true"]
        said = subprocess.run(argv, capture_output=True, check=True).stderr
        elapsed = (time.perf_counter() - started) * 1000
        if git(root, "rev-parse", "HEAD")[:7] not in said:
            raise SystemExit("a run left the commit out")
        return elapsed

    def status():
        return milliseconds_to_run(["git", "--no-optional-locks", "-C", root, "status"])

    time.sleep(2)  # Git reads a file again while it is as new as the index.
    git(root, "status")
    yield Result("The first sync", "s", sync() / 1000, clone / 1000, at_most=1.5)
    yield Result("A one-commit sync", "ms", *alternate(ROUNDS, commit_and_sync, status), at_most=6)
    yield Result("A one-commit run", "ms", *alternate(ROUNDS, commit_and_run, status), at_most=3)


MEASURES = [syncs]
