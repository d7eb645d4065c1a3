"""context init and status on a monorepo, beside cltree ls."""

import os
import shutil

from benchmarks.repositories import git, monorepo
from benchmarks.rig import CLTREE, Result, alternate, milliseconds_to_run

ROUNDS = 3
FRAGMENTS = "prisma,k8s,docker-compose,nestjs,nextjs,fastapi,python-uv"


def commands(scratch):
    # A copy, as init writes.
    root = (scratch / "context").resolve()
    git(scratch, "-c", "checkout.workers=0", "clone", "-q", monorepo(scratch), root)
    (root / "node_modules").mkdir()  # Neither git nor cltree looks inside an ignored folder.
    try:
        yield from measure(root)
    finally:
        shutil.rmtree(root)


def measure(root):
    before = set(os.listdir(root))
    edited = {name: (root / name).read_bytes() for name in (".gitignore", "README.md")}

    def run(*arguments):
        return milliseconds_to_run([CLTREE, *arguments], cwd=root)

    def first_init():
        for name in set(os.listdir(root)) - before:
            (shutil.rmtree if (root / name).is_dir() else os.unlink)(root / name)
        for name, data in edited.items():
            (root / name).write_bytes(data)
        return run("context", "init", "--yes", "--allow-exec-adapters", "--fragments", FRAGMENTS)

    init, status, ls = alternate(
        ROUNDS, first_init, lambda: run("context", "status"), lambda: run("ls", "-a")
    )
    if len(list(root.glob(".cltree/ontology/*.bootstrap.yaml"))) != len(FRAGMENTS.split(",")):
        raise SystemExit("init did not extract facts for every fragment")
    yield Result("`context init`, seven stacks", "ms", init, ls, at_most=5)
    yield Result("`context status`, seven stacks", "ms", status, ls, at_most=5)


MEASURES = [commands]
