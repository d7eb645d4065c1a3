"""A small FastAPI project, and the tools that a team runs over it."""

import subprocess

from tests.context.running import context, put
from tests.needs import need_prettier

FACTS, SESSION = ".cltree/ontology/fastapi.bootstrap.yaml", ".cltree/session-context.md"
APPLY = ("update", "--apply", "--yes", "--allow-exec-adapters")
CHECK = ("update", "--check", "--allow-exec-adapters")
APP = """\
from fastapi import FastAPI
from app import orders, users

app = FastAPI()
app.include_router(orders.router)
app.include_router(users.router)
"""


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")


def prettier(root, *options):
    command = [*need_prettier(), "--write", "--log-level=warn", *options, "."]
    subprocess.run(command, cwd=root, check=True)


def add_route(root, area, name):
    """Its line of facts is long enough for a formatter to wrap."""
    path = root / f"app/{area}.py"
    text = f'\n\n@router.get("/{area}/{name}/{{identifier}}")\ndef read_{area}_{name}(): ...\n'
    end = b"\r\n" if b"\r\n" in path.read_bytes() else b"\n"
    path.write_bytes(path.read_bytes() + text.encode().replace(b"\n", end))


def new_project(root):
    put(root, "app/main.py", APP)
    for area in ("orders", "users"):
        put(root, f"app/{area}.py", "from fastapi import APIRouter\n\nrouter = APIRouter()\n")
        add_route(root, area, "first")
        add_route(root, area, "second")
    git(root, "init", "-qb", "main")
    return root


def clone(origin, root, *options):
    git(origin, "clone", "-q", *options, str(origin), str(root))
    return root


def assert_no_drift(root):
    said = context(root, *CHECK)
    assert "No file needs to change" in said and "Local edit" not in said
    assert "Up to date" in context(root, "status")
