"""Formatters, package managers and servers."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from cltree.claude.shell.options import Arguments
from cltree.claude.shell.words import UNKNOWN
from cltree.claude.shell.writes import Writes


class _Formatter(NamedTuple):
    endings: str
    needs: str = ""
    """It writes only with one of these options."""
    valued: str = ""
    default: str = ""
    """Its folder when it is given no path."""


_PYTHON = ".py .pyi .ipynb"
_SCRIPTS = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"
_WEB = f"{_SCRIPTS} .json .jsonc .css .scss .less .html .md .mdx .yaml .yml .graphql"
_RUFF = """--select --ignore --extend-select --exclude --extend-exclude --line-length
    --target-version --output-format --fixable --unfixable"""
_FORMATTERS = {
    "autoflake": _Formatter(".py", "-i --in-place"),
    "autopep8": _Formatter(".py", "-i --in-place", "--max-line-length --select --ignore"),
    "biome check": _Formatter(_WEB, "--write --fix --apply", default="."),
    "biome format": _Formatter(_WEB, "--write --fix", default="."),
    "biome lint": _Formatter(_WEB, "--write --fix --apply", default="."),
    "black": _Formatter(_PYTHON, valued="-l --line-length -t --target-version --exclude -c"),
    "cargo fmt": _Formatter(".rs", valued="-p --package", default="Cargo.toml"),
    "clang-format": _Formatter("", "-i", "--style -style"),
    "dart format": _Formatter(".dart", valued="-l -o"),
    "deno fmt": _Formatter(_WEB, default="."),
    "eslint": _Formatter(_SCRIPTS, "--fix", "-c --ext --rule -f --format --max-warnings", "."),
    "go fmt": _Formatter(".go", default="."),
    "gofmt": _Formatter(".go", "-w", "-r"),
    "gofumpt": _Formatter(".go", "-w"),
    "goimports": _Formatter(".go", "-w", "-local"),
    "isort": _Formatter(".py .pyi", valued="--profile -l --line-length -s --skip"),
    "prettier": _Formatter(_WEB, "-w --write", "--ignore-path --parser --tab-width --log-level"),
    "rubocop": _Formatter(".rb .rake", "-a -A --autocorrect --autocorrect-all", "-c --only", "."),
    "ruff check": _Formatter(_PYTHON, "--fix --fix-only --add-noqa", _RUFF, "."),
    "ruff format": _Formatter(_PYTHON, valued=_RUFF, default="."),
    "rustfmt": _Formatter(".rs", valued="--edition"),
    "shfmt": _Formatter(".sh .bash", "-w --write", "-i -ln"),
    "stylelint": _Formatter(".css .scss .less", "--fix"),
    "terraform fmt": _Formatter(".tf .tfvars", default="."),
    "yapf": _Formatter(".py", "-i --in-place", "--style"),
}
_CHECKS = {"--check", "--check-only", "--diff", "--dry-run", "-check", "--version", "--help"}

_NODE = "install i add remove rm uninstall un update up upgrade dedupe"
# The manifest, the lock file, and the commands that may change them.
_PACKAGE_MANAGERS = {
    "bun": ("package.json", "bun.lock", _NODE),
    "bundle": ("Gemfile", "Gemfile.lock", "install add remove update lock"),
    "cargo": ("Cargo.toml", "Cargo.lock", "add remove rm update generate-lockfile"),
    "composer": ("composer.json", "composer.lock", "install require remove update"),
    "go": ("go.mod", "go.sum", "get mod"),
    "npm": ("package.json", "package-lock.json", _NODE),
    "pdm": ("pyproject.toml", "pdm.lock", "install add remove update lock"),
    "pipenv": ("Pipfile", "Pipfile.lock", "install uninstall update lock"),
    "pnpm": ("package.json", "pnpm-lock.yaml", _NODE),
    "poetry": ("pyproject.toml", "poetry.lock", "install add remove update lock"),
    "uv": ("pyproject.toml", "uv.lock", "add remove lock sync"),
    "yarn": ("package.json", "yarn.lock", _NODE),
}

_SERVER = r"""(?x)
    (npm|pnpm|yarn|bun)([ ]run)?[ ](dev|start|serve|watch|preview|storybook|\S+:watch)([ :].*)?
    |vite([ ](dev|serve|preview|-).*)?
    |(next|nuxt|nuxi|astro|remix|wrangler|fastapi|react-scripts)[ ](dev|start)([ ].*)?
    |(ng|webpack|mkdocs|jekyll|hugo|rails|php[ ]artisan)[ ](serve|server|s)([ ].*)?
    |(uvicorn|gunicorn|hypercorn|http\.server|http-server|live-server|serve|nodemon|watchexec
        |webpack-dev-server|watch|php[ ]-S|cargo[ ]watch|tsx[ ]watch|streamlit[ ]run)([ ].*)?
    |flask[ ](.*[ ])?run([ ].*)?
    |(\S+[ ])?\S*manage\.py[ ]runserver.*
    |tsc[ ](.*[ ])?-w([ ].*)?
    |.*[ ]--watch(All)?(=true)?([ ].*)?
"""


def is_server(words: list[str]) -> bool:
    return bool(re.fullmatch(_SERVER, " ".join(word[:100] for word in words[:30])))


def run_formatter(words: list[str], writes: Writes) -> bool:
    """Whether it is one."""
    name = words[0] if words[0] in _FORMATTERS else " ".join(words[:2])
    if not (formatter := _FORMATTERS.get(name)):
        return False
    writes.is_formatter = True
    arguments = Arguments(words[len(name.split()) :], f"--config {formatter.valued}")
    if formatter.needs and not arguments.has(formatter.needs):
        writes.files(arguments.values("--output-file"))
        return True
    if _CHECKS & set(words) and name != "prettier":
        return True
    paths, writes.is_optional = arguments.operands, True
    if name == "cargo fmt":
        paths = [writes.nearest(formatter.default) or UNKNOWN]
    for path in paths or formatter.default.split():
        endings = formatter.endings.split()
        # Many of them expand a quoted pattern themselves.
        if pattern := re.fullmatch(r"([^*]*/|)\*\*/\*(?:\.\{?([\w,.]+)\}?)?", path):
            path = pattern[1] or "."
            endings = [f".{ending}" for ending in pattern[2].split(",")] if pattern[2] else endings
        elif re.search(r"[*?{]", path) and not os.path.exists(writes.command.path(path)):
            path = UNKNOWN
        if path != "-":
            writes.trees([path.removesuffix("/...")], endings)
    if name in ("rustfmt", "cargo fmt"):  # They follow modules, and the rest of a workspace.
        writes.unknown(removes=False)
    return True


def run_package_manager(words: list[str], writes: Writes) -> bool:
    """Whether it is one, asked to change what is installed."""
    if words == ["uv", "run"] or (words[0] in ("pip", "pip3") and words[1:2] == ["install"]):
        writes.unknown(removes=False)
        return True
    if words[0] not in _PACKAGE_MANAGERS:
        return False
    manifest, lock, actions = _PACKAGE_MANAGERS[words[0]]
    folders = "--prefix -C --dir --cwd --directory --project"
    arguments = Arguments(words[1:], f"{folders} --filter -w --workspace")
    action, *packages = arguments.operands or ["install" if words == ["yarn"] else ""]
    if action not in actions.split():
        return False
    writes.unknown()  # A package's own scripts may do anything.
    if not arguments.has("-g --global --dry-run --no-save --frozen --locked --frozen-lockfile"):
        writes.enter(arguments.last(folders))
        writes.enter(writes.nearest(manifest) or "")
        changes_manifest = packages or action in ("update", "up", "upgrade")
        writes.is_optional = not packages
        writes.files([manifest, lock] if changes_manifest else [lock])
    return True
