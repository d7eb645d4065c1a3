"""Agent files that the last release itself writes here, updated by this one."""

import json

import pytest

from tests.compatibility.test_migration import release as release
from tests.context.running import contents, context
from tests.context.team import (
    APPLY,
    CHECK,
    FACTS,
    add_route,
    assert_no_drift,
    clone,
    commit,
    git,
    new_project,
    prettier,
)

END = "<!-- /cltree:region -->"


@pytest.fixture
def root(release, tmp_path):
    root = new_project(tmp_path / "shop")
    flags = ("--yes", "--allow-exec-adapters", "--scaffold-docs", "--tools=all")
    release.run(root, "context", "init", *flags, "--fragments=fastapi,prisma,k8s")
    assert json.loads((root / ".cltree/manifest.json").read_text())["version"] == 1
    commit(root)
    return root


def migrate(root):
    assert ".cltree/manifest.json" in context(root, *CHECK, status=1)
    said = context(root, *APPLY, "--enhance-docs")
    assert json.loads((root / ".cltree/manifest.json").read_text()) == {"version": 2}
    return said


def test_a_formatted_clone_with_crlf_updates_with_no_false_edit(root, tmp_path):
    windows = clone(root, tmp_path / "windows", "-c", "core.autocrlf=true")
    assert b"\r\n" in (windows / ".cltree/hooks/base-uncommitted.sh").read_bytes()
    prettier(windows, "--end-of-line=crlf")
    add_route(windows, "users", "added")
    said = migrate(windows)
    assert not any(words in said for words in ("Local edit", "in the way", "was edited"))
    assert_no_drift(windows)
    assert "/users/added" in (windows / FACTS).read_text()
    assert not any(b"\r" in data for data in contents(windows / ".cltree/hooks").values())


def test_edits_and_overrides_outlive_the_migration(root, release):
    memory = root / "AGENTS.md"
    memory.write_text(memory.read_text().replace(END, f"Prices are in cents.\n{END}", 1))
    (root / ".cltree/overrides").mkdir()
    (root / ".cltree/overrides/AGENTS.md.prisma.override").write_text("Our own Prisma advice.\n")
    release.run(root, "context", *APPLY)
    assert migrate(root).count("Local edit") == 1
    assert "Prices are in cents." in memory.read_text()
    assert "Our own Prisma advice." in memory.read_text()
    context(root, *CHECK)


def test_two_branches_that_each_migrate_merge(root):
    for area in ("orders", "users"):
        git(root, "switch", "-qc", area, "main")
        add_route(root, area, "added")
        migrate(root)
        commit(root)
    git(root, "merge", "-q", "--no-edit", "orders")
    context(root, *APPLY)
    assert_no_drift(root)
    assert (root / FACTS).read_text().count("/added/") == 2
