"""context init and status on a monorepo, beside cltree ls, and on projects of many facts."""

import os
import shutil
import subprocess
import sys

from benchmarks import stacks
from benchmarks.repositories import git, monorepo
from benchmarks.rig import CLTREE, Result, alternate, medians, milliseconds_to_run

ROUNDS = 3
FEW, MANY = 2_000, 20_000
FRAGMENTS = "prisma,k8s,docker-compose,nestjs,nextjs,fastapi,python-uv"
# A child's peak starts at its parent's, so the parent must be small.
MEASURING = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - started, usage.ru_maxrss)
sys.exit(bool(status))
"""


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


def fastapi(scratch):
    return growth(scratch, "fastapi", stacks.fastapi, "FastAPI routes")


def nestjs(scratch):
    return growth(scratch, "nestjs", stacks.nestjs, "NestJS routes")


def nextjs(scratch):
    return growth(scratch, "nextjs", stacks.nextjs, "Next.js routes")


def kubernetes(scratch):
    return growth(scratch, "k8s", stacks.kubernetes, "Kubernetes resources")


def growth(scratch, fragment, files_of, noun):
    """The peer is the same command on a tenth of the facts."""
    samples = [
        [it for count in (MANY, FEW) for it in costs(scratch, fragment, files_of(count), count)]
        for _ in range(ROUNDS)
    ]
    figures = medians(samples)
    names = [
        ("`init`", "ms"),
        ("`init`, memory", "MB"),
        ("`status`", "ms"),
        ("`status`, memory", "MB"),
    ]
    for (name, unit), many, few in zip(names, figures[:4], figures[4:], strict=True):
        yield Result(f"{noun}: {name}", unit, many, few, at_most=MANY / FEW)


def costs(scratch, fragment, files, count):
    root = scratch / "facts"
    for path, text in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    git(root, "init", "-q")
    try:
        _, *init = cost(root, "init", "--yes", "--allow-exec-adapters", "--fragments", fragment)
        printed, *status = cost(root, "status")
        facts = (root / f".cltree/ontology/{fragment}.bootstrap.yaml").read_text()
    finally:
        shutil.rmtree(root)
    if facts.count("source: ") != count or "<?>" in facts or "Up to date" not in printed:
        raise SystemExit(f"{fragment}: facts are missing, or status finds drift:\n{printed}")
    return [*init, *status]


def cost(root, *arguments):
    """What it printed, its milliseconds and its peak of resident megabytes."""
    argv = [sys.executable, "-Sc", MEASURING, CLTREE, "context", *arguments]
    done = subprocess.run(argv, cwd=root, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"context {arguments[0]} failed")
    printed, seconds, peak = done.stdout.rsplit(maxsplit=2)
    megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return printed, float(seconds) * 1000, megabytes


MEASURES = [commands, fastapi, nestjs, nextjs, kubernetes]
