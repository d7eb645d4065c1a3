"""The purpose, commands and layout that init drafts for any stack."""

import re
import subprocess

import pytest

from cltree.context.overview.drafts import draft_overview
from tests.context.running import context, put

PACKAGE = '{"scripts": {"test:e2e": "x", "build": "x", "test": "x", "lint": "x", "deploy": "x"}}'
BUILDS = "[build-system]\nrequires = []\n[project]\nname = 'a'\n"
GROUPS = "[dependency-groups]\na = ['pytest']\nb = ['pytest']\n[tool.uv]\ndefault-groups = ['b']"
STACKS = [
    ({"pyproject.toml": GROUPS}, "uv sync; uv run pytest"),
    (
        {"package.json": PACKAGE, "pnpm-lock.yaml": ""},
        "pnpm install; pnpm run build; pnpm run test; pnpm run test:e2e; pnpm run lint",
    ),
    ({"package.json": '{"packageManager": "yarn@4.1.0"}'}, "yarn install"),
    ({"package.json": '{"scripts": {"test": "x"}}', "bun.lock": ""}, "bun install; bun run test"),
    ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, "npm install"),
    (
        {"package.json": '{"scripts": {"test; rm x": "", "test:$(x)": "", "-test": ""}}'},
        "npm install",
    ),
    (
        {"deno.jsonc": '{// why\n"tasks": {"test": "a // b", /* c */},}'},
        "deno task test; deno lint",
    ),
    (
        {
            "uv.lock": "",
            "pyproject.toml": BUILDS + "[dependency-groups]\ndev = ['pytest>=8']\nqa = ['ruff']\n",
        },
        "uv sync; uv build; uv run pytest; uv run --group qa ruff check",
    ),
    (
        {"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '8'\n"},
        "poetry install; poetry run pytest",
    ),
    ({"pyproject.toml": "[tool.pdm.scripts]\nlint = 'x'\n"}, "pdm install; pdm run lint"),
    ({"pyproject.toml": BUILDS + "[tool.pdm.build]\nx = 1\n"}, "pip install -e ."),
    (
        {"pyproject.toml": BUILDS + "[tool.hatch.envs.qa.scripts]\ntest = 'x'\n"},
        "pip install -e .; hatch build; hatch run qa:test",
    ),
    (
        {"requirements.txt": "pytest\n", "tox.ini": "[tox]\n[testenv:lint]\n"},
        "pip install -r requirements.txt; pytest; tox; tox -e lint",
    ),
    ({"Cargo.toml": "[package]\nname = 'a'\n"}, "cargo build; cargo test; cargo check"),
    ({"go.mod": "module a\n"}, "go build ./...; go test ./...; go vet ./..."),
    ({"pom.xml": "<project/>", "mvnw": ""}, "./mvnw package; ./mvnw test"),
    ({"build.gradle.kts": "plugins { java }"}, "gradle build; gradle test; gradle check"),
    (
        {"A.sln": "", "A.csproj": ""},
        "dotnet build A.sln; dotnet test A.sln; dotnet format A.sln --verify-no-changes",
    ),
    ({"Gemfile": "gem 'rspec-rails'\n# gem 'rubocop'\n"}, "bundle install; bundle exec rspec"),
    ({"composer.json": '{"scripts": {"test": "x"}}'}, "composer install; composer run-script test"),
    ({"mix.exs": "defmodule A do\nend\n"}, "mix deps.get; mix compile; mix test"),
    (
        {"Makefile": ".PHONY: dev\nrun := 1\ndefine X\nlint:\nendef\nbuild test: a\n\tserve: x\n"},
        "make build; make test",
    ),
    (
        {"justfile": "dev := '1'\n@test *ARGS:\n  x\nrun who:\n[private]\nbuild:\nlint a=':':\n"},
        "just test; just lint",
    ),
    (
        {"api/go.mod": "module a\n", "examples/Makefile": "test:\n"},
        "api/; go build ./...; go test ./...; go vet ./...",
    ),
]


def draft(root, files, saved=str):
    for path, text in files.items():
        put(root, path, saved(text))
    return draft_overview(root)[0]


def from_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def memory(root, *command):
    context(root, *command, "--yes")
    return (root / "AGENTS.md").read_text()


@pytest.mark.parametrize("saved", [str, from_windows])
@pytest.mark.parametrize(("files", "commands"), STACKS)
def test_commands_are_those_declared_or_built_in(tmp_path, files, commands, saved):
    drafted = draft(tmp_path, files, saved)["project-commands"]
    assert "; ".join(re.findall("`(.*?)`", drafted)) == commands


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "README.md",
            "# Shop\n\n[![Build is passing](a.svg)](b)\n\nSells **green**\n[tea](x) online.",
        ),
        ("readme.md", '<h1>Shop of shops</h1>\n<p align="center">Sells green tea online.</p>'),
        (
            "README.md",
            "> [!NOTE]\n> We moved.\n\n- table of contents\n\nSells green tea online.",
        ),
        (
            "README.rst",
            "~~~~\nShop\n~~~~\n\n.. image:: a\n   :alt: long one\n\nSells green `tea <x>`_ online.",
        ),
    ],
)
def test_the_purpose_is_the_first_prose(tmp_path, name, text):
    assert (
        "```text\nSells green tea online.\n```" in draft(tmp_path, {name: text})["project-purpose"]
    )


def test_nothing_is_invented(tmp_path):
    assert (
        draft(tmp_path, {"README.md": "# Shop\n\n## Install\n\nRun the installer first.\n"}) == {}
    )


def test_a_stack_with_no_fragment_gets_all_three_without_hooks(tmp_path):
    put(tmp_path, "README.md", "# Shop\n\nSells green tea online.\n")
    put(tmp_path, "package.json", PACKAGE)
    put(tmp_path, "src/cart/index.svelte", "")
    text = memory(tmp_path, "init", "--tools", "all", "--scaffold-docs")
    assert "Sells green tea online." in text
    assert (
        "- Build: `npm run build`\n\n- Test: `npm run test`, `npm run test:e2e`\n\n- Lint:" in text
    )
    assert "- `src/`, including `cart/`\n" in text
    assert "@AGENTS.md" in (tmp_path / "CLAUDE.md").read_text()
    context(tmp_path, "update", "--check")


def test_the_draft_follows_the_project_and_keeps_a_correction(tmp_path):
    put(tmp_path, "README.md", "Sells green tea online.\n")
    put(tmp_path, "package.json", PACKAGE)
    gone = put(tmp_path, "src/gone/a.js", "")
    put(tmp_path, "src/kept/a.js", "")
    put(tmp_path, "AGENTS.md", memory(tmp_path, "init").replace("green tea", "coffee"))
    put(tmp_path, "package.json", '{"scripts": {"test:unit": "x"}}')
    gone.unlink()
    put(tmp_path, "src/added/a.js", "")
    put(tmp_path, "tools/a.js", "")
    text = memory(tmp_path, "update", "--apply")
    assert "Sells coffee" in text and "`npm run test:unit`" in text and "run build" not in text
    assert "- `src/`, including `kept/`\n<!--" in text and "tools/" not in text


def test_text_stays_text_and_secrets_stay_out(tmp_path):
    token = "ghp_" + "A1b2" * 9
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    put(tmp_path, ".gitignore", "private/\nMakefile\n")
    put(tmp_path, "private/a.py", "")
    put(tmp_path, "Makefile", "test-private:\n")
    put(tmp_path, "README.md", f"Read @.env \x1b[2J and \\`\\`\\` then use {token} today.\n")
    description = "<!-- /cltree:region -->"
    put(
        tmp_path,
        "package.json",
        f'{{"description": "{description}", "scripts": {{"test": "KEY"}}}}',
    )
    text = memory(tmp_path, "init")
    assert f"````text\n{description}\nRead @.env \\x1b[2J and ``` then use *** today.\n````" in text
    assert "private" not in text and "KEY" not in text
    context(tmp_path, "update", "--check")


def test_a_broken_manifest_is_named(tmp_path):
    put(tmp_path, "composer.json", '{\n"scripts": }')
    assert draft_overview(tmp_path)[1] == ["skipped composer.json: Expecting value (line 2)"]
