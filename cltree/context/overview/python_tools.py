"""The commands of a Python project, by the tools that it declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from cltree.context.facts.documents import names_at, table_at
from cltree.context.library.survey import at, python_name
from cltree.context.overview.folder import Folder
from cltree.context.overview.tasks import BUILD, LINT, PLAIN_NAME, SET_UP, TEST, Command, declared

_INSTALLS = {"uv": "uv sync", "poetry": "poetry install", "pdm": "pdm install"}
# Each tool's role and command, and the files that configure it.
_TOOLS = {
    "pytest": (TEST, "pytest", ("pytest.ini", "conftest.py")),
    "ruff": (LINT, "ruff check", ("ruff.toml", ".ruff.toml")),
    "flake8": (LINT, "flake8", (".flake8",)),
    "mypy": (LINT, "mypy .", ("mypy.ini", ".mypy.ini")),
    "pyright": (LINT, "pyright", ("pyrightconfig.json",)),
}


def python_commands(folder: Folder) -> Iterator[Command]:
    project = folder.toml("pyproject.toml")
    tools = table_at(project, "tool")
    locked = (name for name in _INSTALLS if folder.has(f"{name}.lock"))
    manager = next(locked, "") or next((it for it in _INSTALLS if _manages(it, tools)), "")
    if manager:
        yield Command(SET_UP, _INSTALLS[manager])
    elif folder.has("Pipfile"):
        yield Command(SET_UP, "pipenv install --dev")
    elif folder.has("requirements.txt"):
        yield Command(SET_UP, "pip install -r requirements.txt")
    elif at(project, "project") or folder.has("setup.py"):
        yield Command(SET_UP, "pip install -e .")
    environments = table_at(tools, "hatch", "envs") or table_at(folder.toml("hatch.toml"), "envs")
    is_package = at(project, "build-system") and at(tools, "poetry", "package-mode") is not False
    if is_package and (manager or environments):
        yield Command(BUILD, f"{manager or 'hatch'} build")
    yield from declared("pdm run ", names_at(tools, "pdm", "scripts"))
    yield from declared("poe ", names_at(tools, "poe", "tasks"))
    for name in filter(PLAIN_NAME.fullmatch, environments):
        runner = "hatch run " if name == "default" else f"hatch run {name}:"
        yield from declared(runner, names_at(environments, name, "scripts"))
    if "hatch-test" in environments:
        yield Command(TEST, "hatch test")
    yield from _tool_commands(folder, project, manager)
    tox = folder.text("tox.ini")
    if (
        re.search(r"^\[(tox\]|testenv)", tox, re.MULTILINE)
        or "tox" in tools
        or folder.has("tox.toml")
    ):
        yield Command(TEST, "tox")
        named = re.findall(r"^\[testenv:([^\]\n]+)\]", tox, re.MULTILINE)
        named += names_at(tools, "tox", "env") + names_at(folder.toml("tox.toml"), "env")
        yield from declared("tox -e ", named)
    if "django" in folder.text("manage.py"):
        yield Command(TEST, f"{manager and f'{manager} run '}python manage.py test")


def _manages(manager: str, tools: dict[str, Any]) -> bool:
    """PDM's build backend has settings under `tool.pdm` too, and works with any installer."""
    return bool(table_at(tools, manager).keys() - {"build", "version", "build-backend"})


def _tool_commands(folder: Folder, project: Any, manager: str) -> Iterator[Command]:
    runners = _runners(folder, project, manager)
    sections = folder.text("setup.cfg") + "\n" + folder.text("tox.ini")
    for tool, (role, line, files) in _TOOLS.items():
        has_section = re.search(rf"^\[(tool:)?{tool}\]", sections, re.MULTILINE)
        if tool in runners or at(project, "tool", tool) or folder.has(*files) or has_section:
            names_its_files = tool == "mypy" and at(project, "tool", tool, "files")
            yield Command(role, runners.get(tool, "") + (tool if names_its_files else line))


def _runners(folder: Folder, project: Any, manager: str) -> dict[str, str]:
    """For each dependency, what goes before its command."""
    runner = manager and f"{manager} run "
    runners: dict[str, str] = {}
    synced = names_at(project, "tool", "uv", "default-groups") or ["dev"]
    for option, keys in (
        ("--extra", ("project", "optional-dependencies")),
        ("--group", ("dependency-groups",)),
    ):
        for group in filter(PLAIN_NAME.fullmatch, table_at(project, *keys)):
            is_named = manager == "uv" and not (option == "--group" and group in synced)
            for name in map(python_name, names_at(project, *keys, group)):
                if name not in runners or not is_named:
                    runners[name] = runner + f"{option} {group} " * is_named
    poetry, pipfile = at(project, "tool", "poetry"), folder.toml("Pipfile")
    always = [
        *names_at(project, "project", "dependencies"),
        *names_at(project, "tool", "uv", "dev-dependencies"),
        *names_at(poetry, "dev-dependencies"),
    ]
    for group in table_at(poetry, "group"):
        always += names_at(poetry, "group", group, "dependencies")
    for group in table_at(project, "tool", "pdm", "dev-dependencies"):
        always += names_at(project, "tool", "pdm", "dev-dependencies", group)
    for file in folder.ending(".txt"):
        always += folder.text(file).split("\n") if "requirements" in file.lower() else []
    runners |= dict.fromkeys(map(python_name, always), runner)
    return runners | dict.fromkeys(names_at(pipfile, "dev-packages"), "pipenv run ")
