import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from cltree.cli import main
from cltree.context.handoff.file import ACTIVE, ARCHIVE, HARNESSES, active_handoff, is_stale
from cltree.context.handoff.harnesses import has_left
from tests.context.running import contents, context, install, put
from tests.turns.project import Project


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve()


def shell(root, script):
    return Project(root).shell(script).decode().strip()


def handoff(root, *arguments, status=0):
    return context(root, "handoff", *arguments, status=status)


def harness(root, name, text):
    return put(root, f"{HARNESSES}/{name}.yaml", text)


def archives(root):
    return [path.read_text() for path in sorted((root / ARCHIVE).iterdir())]


def test_it_holds_the_note_then_what_git_and_the_turns_know(root):
    shell(root, "git init -qb work; echo 1 >a; git add .; git commit -qm 'Add a'")
    Project(root).run_turn("echo 2 >b; rm a")
    put(root, "x`y\n# z", "")
    handoff(root, "--note", "Finish b\x1b[2J")
    commit, text = shell(root, "git rev-parse HEAD"), active_handoff(root).text
    header = f"<!-- cltree:handoff version=1 commit={commit} branch=work harness= -->"
    assert text.startswith(f"{header}\n\nFinish b\\x1b[2J\n")
    for fact in ("Add a", "`a` (deleted)", "`b` (created in turn 1)", "`` x`y\\n# z ``"):
        assert fact in text


def test_it_works_outside_a_repository_and_before_the_first_commit(root, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"one\ntwo")))
    handoff(root, "--note", "-")
    assert "one\ntwo\n\nThis folder is not in a git" in active_handoff(root).text
    shell(root, "git init -q; touch a")
    handoff(root)
    assert (
        "before its first commit.\n\n## Uncommitted files\n\n- `a`\n" in active_handoff(root).text
    )
    assert not is_stale(root, active_handoff(root))
    shell(root, "git add .; git commit -qm first")
    assert is_stale(root, active_handoff(root))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git add .cltree; git commit -qm handoff", False),
        ("echo 2 >a; git commit -qam more", True),
        ("git checkout -qb other", True),
        ("git reset -q --hard HEAD~", True),
    ],
)
def test_staleness(root, script, expected):
    shell(root, "git init -qb 'a-->b'; git commit -qm 0 --allow-empty; touch a; git add .")
    shell(root, "git commit -qm 1")
    handoff(root)
    shell(root, script)
    assert is_stale(root, active_handoff(root)) is expected


def test_simultaneous_handoffs_all_reach_the_archive(root):
    def write(number):
        return main(["context", "handoff", "-p", str(root), "--note", f"note {number}"])

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(write, range(5))) == [0] * 5
    handoff(root, "--close")
    assert active_handoff(root) is None
    assert sorted(text.split("\n")[2] for text in archives(root)) == [f"note {n}" for n in range(5)]
    assert "no handoff to close" in handoff(root, "--close")


@pytest.mark.parametrize("arguments", [(), ("--close",)])
def test_a_newer_format_is_refused(root, arguments):
    put(root, ACTIVE, "<!-- cltree:handoff version=2 -->\nlater\n")
    before = contents(root)
    assert "newer cltree" in handoff(root, *arguments, status=1)
    assert contents(root) == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("../fix", "goal: a", "no harness ../fix"),
        ("fix", "goal: [", "not valid YAML"),
        ("fix", "goal: a\nuse_count: many", "line 2"),
        ("fix", "version: 2", "newer cltree"),
    ],
)
def test_a_bad_harness_changes_nothing(root, name, text, cause):
    handoff(root, "--note", "first")
    harness(root, "fix", text)
    before = contents(root)
    assert cause in handoff(root, "--harness", name, status=1)
    assert contents(root) == before


def test_a_link_out_of_the_project_is_refused(root, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (root / ".cltree").symlink_to(outside)
    assert "out of the project" in handoff(root, status=1)
    assert not contents(outside)


@pytest.mark.parametrize("head", ["# Why\n", "# Why\n---\n", "# Why\n---\n# More\n"])
def test_a_reusable_harness_counts_each_task_once_and_keeps_its_comments(root, head):
    text = head + "goal: 'ship'  # soon\nuse_count: 2  # so far\ntests:\n  - make  # all\n"
    file = harness(root, "ship", text)
    handoff(root, "--harness", "ship")
    handoff(root, "--note", "still at it")
    assert active_handoff(root).harness == "ship"
    handoff(root, "--close")
    assert file.read_text() == text.replace("2", "3") + f"last_used: {date.today()}\n"


def test_a_current_harness_leaves_with_its_work(root):
    harness(root, "fix", "lifecycle: current\n")
    handoff(root, "--harness", "fix")
    assert not has_left(root, "fix")
    copy = json.loads(handoff(root, "--close", "--json"))["archived"][f"{HARNESSES}/fix.yaml"]
    assert (root / copy).read_text() == "lifecycle: current\n"
    assert has_left(root, "fix")


def test_pruning_previews_and_spares_what_is_in_use(root):
    harness(root, "old", "last_used: 2020-01-01\n")
    harness(root, "replaced", "superseded_by: new\n")
    harness(root, "active", "deprecated: true\n")
    harness(root, "new", "goal: a\n")
    harness(root, "broken", "goal: [\n")
    os.utime(harness(root, "never", "goal: a\n"), (0, 0))
    assert "is deprecated" in handoff(root, "--harness", "active")
    before = contents(root)
    preview = handoff(root, "--prune-harnesses")
    assert "replaced (superseded by new)" in preview
    assert "broken.yaml" in preview
    assert contents(root) == before
    handoff(root, "--prune-harnesses", "--apply")
    assert {file.stem for file in (root / HARNESSES).glob("*.yaml")} == {"active", "new", "broken"}
    assert sorted(contents(root).values()) == sorted(before.values())


def test_the_next_conversation_gets_it_until_it_is_closed(root):
    install(root)
    session = root / ".cltree/session-context.md"
    handoff(root, "--note", "Rename the ledger")
    assert "Rename the ledger" in session.read_text()
    handoff(root, "--close")
    assert b"Rename the ledger" not in contents(root).get(".cltree/session-context.md", b"")


@pytest.mark.parametrize("arguments", [("--apply",), ("--close", "--note", "lost")])
def test_flags_that_conflict_are_refused(root, arguments):
    handoff(root, *arguments, status=2)
    assert not contents(root)
