"""Formatters, clones and merges, with real git and real Prettier."""

import json
import subprocess

import pytest

from cltree.cli import main
from tests.context.running import contents, context, faults, install, put
from tests.context.team import (
    APPLY,
    CHECK,
    FACTS,
    SESSION,
    add_route,
    assert_no_drift,
    clone,
    commit,
    git,
    new_project,
    prettier,
)

OTHER_STYLE = ("--prose-wrap=always", "--print-width=50", "--tab-width=4", "--single-quote")
END = "<!-- /cltree:region -->"


@pytest.fixture
def root(tmp_path):
    root = new_project(tmp_path / "shop")
    install(root, "--tools", "all", "--fragments", "fastapi", "--scaffold-docs")
    commit(root)
    return root


def swap(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def test_a_team_of_two_clones_formats_adds_routes_and_merges(root, tmp_path):
    unix = clone(root, tmp_path / "unix")
    windows = clone(root, tmp_path / "windows", "-c", "core.autocrlf=true")
    assert b"\r\n" in (windows / "AGENTS.md").read_bytes()
    for member, area, style in ((unix, "orders", "lf"), (windows, "users", "crlf")):
        git(member, "switch", "-qc", area)
        prettier(member, f"--end-of-line={style}")
        assert_no_drift(member)
        add_route(member, area, "added")
        assert FACTS in context(member, *CHECK, status=1)
        context(member, *APPLY)
        prettier(member, f"--end-of-line={style}")
        assert_no_drift(member)
        commit(member)
    git(windows, "pull", "-q", "--no-rebase", str(unix), "orders")
    assert "loses" not in context(windows, *APPLY)
    git(windows, "commit", "-qam", "Update", "--allow-empty")
    git(unix, "pull", "-q", "--ff-only", str(windows), "users")
    for member in (unix, windows):
        assert_no_drift(member)
        for area in ("orders", "users"):
            assert (member / FACTS).read_text().count(f"/{area}/added") == 1
            assert f"/{area}/added" in (member / SESSION).read_text()


@pytest.mark.parametrize("options", [(), OTHER_STYLE, ("--prose-wrap=never", "--use-tabs")])
def test_prettier_is_no_edit_and_is_not_undone(root, options):
    fragments = "prisma,k8s,nestjs,nextjs,python-uv,docker-compose"
    put(root, ".cltree/ontology/fastapi.enriched.yaml", "flows:\n-   {a: 'it''s',  b: [1,2]}\n")
    put(
        root, "compose.yaml", "services: {web: {build: ./a folder that has many words in its name}}"
    )
    install(root, "--fragments", fragments, "--enhance-docs")
    swap(root / FACTS, "# prettier-ignore\n", "")  # As for a formatter that does not heed it.
    written = contents(root)
    prettier(root, *options)
    formatted = contents(root)
    assert all(written[path] != formatted[path] for path in ("AGENTS.md", FACTS))
    assert_no_drift(root)
    assert faults(root, status=0) == set()
    assert "edited" not in context(root, *APPLY, "--enhance-docs")
    assert contents(root) == formatted
    add_route(root, "users", "added")
    context(root, *APPLY)
    assert "/users/added" in (root / FACTS).read_text()


@pytest.mark.parametrize("flows", [40, 70, 120])
def test_prettier_is_no_drift_where_peoples_text_fills_the_session_text(root, flows):
    line = "- {{name: 'flow {}', what: 'an order goes from the cart to paid', source: app/a.py}}\n"
    text = "flows:\n" + "".join(map(line.format, range(flows)))
    enriched = put(root, ".cltree/ontology/fastapi.enriched.yaml", text)
    context(root, *APPLY)
    prettier(root)
    context(root, *CHECK)
    swap(enriched, "flow 3", "flow three")
    context(root, *CHECK, status=1)
    context(root, *APPLY)
    assert "flow three" in (root / SESSION).read_text()


def test_a_formatted_part_takes_a_new_version_and_an_edited_one_is_kept(root):
    def publish(version):
        folder = root / ".cltree/library/fragments/ours"
        sources = [{"type": "project_memory", "source": f"{it}.md", "region": it} for it in "ab"]
        definition = {"id": "ours", "version": version, "capabilities": sources}
        put(folder, "fragment.yaml", json.dumps(definition))
        for name in "ab":
            put(folder, f"{name}.md", f"* Rule *{name}*, number {version}\n")

    publish(1)
    install(root, "--fragments", "ours")
    prettier(root)
    assert_no_drift(root)  # The library was formatted too.
    swap(root / "AGENTS.md", "Rule _b_", "Our rule _b_")
    publish(2)
    assert "Local edit, kept: AGENTS.md (region b)" in context(root, *APPLY)
    text = (root / "AGENTS.md").read_text()
    assert "Rule *a*, number 2" in text and "Our rule _b_, number 1" in text


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(b"\n"),
        lambda data: data + b"\n\n",
        lambda data: data.replace(b"\n", b" \n"),
    ],
)
def test_an_editors_habits_are_no_edit(root, save):
    for path in git(root, "ls-files").split():
        if path.endswith((".md", ".mdc", ".yaml", ".json")):
            (root / path).write_bytes(save((root / path).read_bytes()))
    assert_no_drift(root)


def test_a_clone_with_autocrlf_has_no_drift_and_its_scripts_run(root, tmp_path):
    windows = clone(root, tmp_path / "windows", "-c", "core.autocrlf=true")
    assert b"\r\n" in (windows / FACTS).read_bytes()
    assert_no_drift(windows)
    scripts = [path for path in contents(windows) if path.endswith(".sh")]
    assert scripts and all(b"\r" not in (windows / path).read_bytes() for path in scripts)
    hook = windows / ".cltree/hooks/base-context.sh"
    assert b"/users/first" in subprocess.check_output([hook], stdin=subprocess.DEVNULL)


def test_a_script_with_crlf_is_named_and_is_mended_by_the_next_change(root):
    hook = root / ".cltree/hooks/base-context.sh"
    text = hook.read_bytes()
    hook.write_bytes(text.replace(b"\n", b"\r\n"))
    assert "base-context.sh may not run with CRLF" in context(root, *CHECK)
    add_route(root, "users", "added")
    context(root, *APPLY)
    assert hook.read_bytes() == text


def merge_branches(root, *changes, attributes=True):
    for number, change in enumerate(changes):
        git(root, "switch", "-qc", f"branch-{number}", "main")
        change()
        context(root, *APPLY)
        commit(root)
    if not attributes:
        put(root, ".git/info/attributes", "* merge=text\n")
    git(root, "merge", "-q", "--no-edit", "branch-0")


def test_routes_of_two_branches_merge_without_attributes(root):
    merge_branches(
        root,
        lambda: add_route(root, "orders", "added"),
        lambda: add_route(root, "users", "added"),
        attributes=False,
    )
    assert_no_drift(root)
    assert (root / FACTS).read_text().count("/added") == 2


@pytest.mark.parametrize("options", [(), OTHER_STYLE])
def test_a_branch_that_ran_prettier_merges_with_one_that_did_not(root, options):
    def add_and_format():
        add_route(root, "users", "added")
        context(root, *APPLY)
        prettier(root, *options)

    merge_branches(
        root, add_and_format, lambda: add_route(root, "orders", "added"), attributes=False
    )
    assert_no_drift(root)
    assert (root / FACTS).read_text().count("/added") == 2


def test_two_branches_that_each_add_a_folder_at_the_top_merge(root):
    def add_area(area):
        code = f"from fastapi import FastAPI\napp = FastAPI()\n@app.get('/{area}')\ndef x(): ...\n"
        put(root, f"{area}/main.py", code)

    merge_branches(root, lambda: add_area("mail"), lambda: add_area("media"))
    context(root, *APPLY)
    assert_no_drift(root)
    assert "- `app/`" in (root / "AGENTS.md").read_text()
    assert all(f"GET /{area}" in (root / SESSION).read_text() for area in ("mail", "media"))


def test_facts_follow_the_code_after_a_merge_with_a_formatted_branch(root):
    def format_and_drop():
        swap(root / "app/users.py", '@router.get("/users/second/{identifier}")\n', "")
        context(root, *APPLY)
        swap(root / FACTS, "# prettier-ignore\n", "")
        prettier(root, *OTHER_STYLE)

    merge_branches(root, format_and_drop, lambda: add_route(root, "orders", "added"))
    context(root, *APPLY)
    assert_no_drift(root)
    facts = (root / FACTS).read_text()
    assert [facts.count(f"/{it}/") for it in ("first", "second", "added")] == [2, 1, 1]


def test_records_merge_when_each_branch_adds_a_fragment(root):
    for name in ("prisma", "python-uv"):
        git(root, "switch", "-qc", name, "main")
        install(root, "--fragments", name)
        commit(root)
    merged = subprocess.run(
        ["git", "merge-tree", "--write-tree", "--name-only", "--no-messages", "prisma", "HEAD"],
        cwd=root,
        capture_output=True,
        text=True,
    )
    tree, *conflicts = merged.stdout.split()
    assert not [path for path in conflicts if path.startswith(".cltree/")]
    records = git(root, "ls-tree", "--name-only", f"{tree}:.cltree/installed").split()
    assert records == ["base.json", "fastapi.json", "prisma.json", "python-uv.json"]


def test_two_branches_edit_one_region_and_merge(root):
    start = (root / "AGENTS.md").read_text().partition("id=base")[2].partition("\n")[0]
    merge_branches(
        root,
        lambda: swap(root / "AGENTS.md", f"id=base{start}\n", f"id=base{start}\nFirst.\n"),
        lambda: swap(root / "AGENTS.md", END, f"Last.\n{END}"),
    )
    assert "Local edit, kept" in context(root, *CHECK)


@pytest.mark.parametrize("path", [FACTS, SESSION])
def test_conflict_markers_and_doubled_lines_do_not_stay_in_a_generated_file(root, path):
    right = (root / path).read_text()
    line = next(each for each in right.splitlines(keepends=True) if "/users/first" in each)
    put(root, path, right.replace(line, f"<<<<<<< HEAD\n{line}=======\n{line}>>>>>>> other\n"))
    assert path in context(root, *CHECK, status=1)
    assert "loses" not in context(root, *APPLY)
    assert (root / path).read_text() == right


@pytest.mark.parametrize("path", [FACTS, SESSION])
def test_a_line_typed_into_a_generated_file_is_quoted_and_saved(root, path):
    right = (root / path).read_text()
    put(root, path, f"{right}# Refunds need two approvals\n")
    assert "Refunds need two approvals" in context(root, *APPLY)
    assert (root / path).read_text() == right
    assert any(b"Refunds need" in data for data in contents(root / ".cltree/backups").values())


def test_facts_go_with_their_fragment(root):
    mine = put(root, ".cltree/ontology/mine.bootstrap.yaml", "mine: true\n")
    put(root, "agentfile.yaml", "version: 1\n")
    context(root, *APPLY)
    assert mine.exists() and not (root / FACTS).exists()
    assert [path.name for path in (root / ".cltree/installed").iterdir()] == ["base.json"]


@pytest.mark.parametrize("flags", [(), ("--allow-exec-adapters",)])
@pytest.mark.parametrize(
    "change",
    [
        lambda root: add_route(root, "users", "added"),
        lambda root: swap(root / "AGENTS.md", END, f"Mine.\n{END}"),
        lambda root: (root / ".cltree/hooks/base-context.sh").unlink(),
        lambda root: put(root, ".cltree/ontology/fastapi.enriched.yaml", "pitfalls: [Tax]\n"),
    ],
)
def test_check_fails_exactly_when_apply_writes_and_names_each_file(root, capsys, change, flags):
    change(root)
    for _ in range(2):
        before = contents(root)
        status = main(["context", "update", "--check", *flags, "-p", str(root)])
        said = capsys.readouterr().out
        context(root, "update", "--apply", "--yes", *flags)
        changed = {path for path, _ in contents(root).items() ^ before.items()}
        assert status == bool(changed)
        assert all(path in said for path in changed if "/backups/" not in path)
    assert status == 0


def test_a_version_1_session_text_is_replaced_without_a_word_of_loss(root):
    graph = (
        "# Drafted once by cltree. It is yours now: correct it and add to it.\nversion: 1\n"
        "entities:\n  - {name: /gone, kind: fastapi-api, source: app/gone.py}\n"
    )
    put(root, "system_graph.yaml", graph)
    git(root, "commit", "-qa", "--amend", "--no-edit")
    put(root, SESSION, f"<!-- cltree:session-context version=1 -->\n{graph}")
    assert "loses" not in context(root, *APPLY)
    assert "/gone" not in (root / SESSION).read_text()
