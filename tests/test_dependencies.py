"""The tools for development bring packages along that a user would not have."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.needs import CHECKOUT


def imported():
    for folder in ("cltree", "widgets"):
        for path in (CHECKOUT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module


def normalised(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    declared, providers = set(map(normalised, project["dependencies"])), packages_distributions()
    modules = {name.partition(".")[0] for name in imported()}
    modules -= {"cltree", "cltree_widgets", "_typeshed", *sys.stdlib_module_names}
    assert "textual" in modules
    assert {
        module
        for module in modules
        if declared.isdisjoint(map(normalised, providers.get(module, [module])))
    } == set()
