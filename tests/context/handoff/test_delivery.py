import json

import pytest

from cltree.context.handoff import delivery, freshness
from cltree.core.errors import CltreeError
from tests.context.running import contents, context, install, put

ONTOLOGY = ".cltree/ontology"
SCRIPT = ".cltree/hooks/print.sh"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    put(root, "agentfile.yaml", "version: 1\nproject: {scopes: [{path: api}]}\n")
    put(root, "system_graph.yaml", "name: shop\n")
    return root


def hand_off(root, note, harness=""):
    marker = f"<!-- cltree:handoff version=1 commit= branch= harness={harness} -->"
    put(root, ".cltree/handoff/active.md", f"{marker}\n{note}\n")


def register(root, matcher="startup|clear|compact"):
    put(root, SCRIPT, f"#!/bin/sh\ncat {delivery.SESSION_FILE}\n", 0o755)
    group = {"matcher": matcher, "hooks": [{"command": f'"$CLAUDE_PROJECT_DIR"/{SCRIPT}'}]}
    put(root, ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [group]}}))
    freshness.refresh(root)


def measure(root, *arguments):
    data = json.loads(context(root, "benchmark", *arguments, "--json"))
    return data, {agent["agent"]: agent for agent in data["agents"]}


def facts(count):
    return "".join(f"- fact number {number} é\n" for number in range(count))


def test_the_most_useful_comes_first_with_one_harness(root):
    hand_off(root, "NOTE", "chosen")
    put(root, ".cltree/task-harnesses/chosen.yaml", "goal: CHOSEN")
    put(root, ".cltree/task-harnesses/other.yaml", "goal: OTHER")
    put(root, f"{ONTOLOGY}/a.yaml", "version: 1\nstack: a\nconcepts: STATIC")
    put(root, f"{ONTOLOGY}/mine.yaml", "MINE")
    put(root, f"{ONTOLOGY}/a.bootstrap.yaml", "EXTRACTED")
    put(root, f"api/{ONTOLOGY}/a.enriched.yaml", "ENRICHED")
    text = delivery.compose(root).text
    words = ("NOTE", "CHOSEN", "shop", "ENRICHED", "MINE", "EXTRACTED", "STATIC")
    assert sorted(words, key=text.index) == list(words)
    assert "OTHER" not in text
    assert "cltree:handoff" not in text


@pytest.mark.parametrize(("files", "lines"), [(1, 5000), (12, 40), (200, 3), (30, 400)])
def test_the_cap_holds_and_every_file_is_accounted_for(root, files, lines):
    hand_off(root, "語" * 9000)
    for number in range(files):
        put(root, f"{ONTOLOGY}/f{number}.yaml", facts(lines))
    text, parts, _ = delivery.compose(root)
    assert 5000 < len(text.encode()) <= 7000
    assert [part.state for part in parts[:2]] == ["cut", "whole"]
    unnamed = sum(part.source.path not in text for part in parts)
    assert (f"- {unnamed} more file" in text) == bool(unnamed)


def test_secrets_links_out_and_escapes_stay_out(root):
    put(root, f"{ONTOLOGY}/secrets.yaml", "MARKER")
    put(root, f"{ONTOLOGY}/plain.yaml", "a: \x1b[2J")
    (root / ONTOLOGY / "env.yaml").symlink_to(put(root, ".env", "MARKER"))
    (root / ONTOLOGY / "out.yaml").symlink_to(put(root.parent, "outside", "MARKER"))
    text, _, warnings = delivery.compose(root)
    assert "MARKER" not in text
    assert "a: \\x1b[2J" in text
    assert len(warnings) == 3


def test_refresh_writes_only_a_change_and_only_in_a_project(root):
    assert not freshness.is_current(root)
    assert [freshness.refresh(root), freshness.refresh(root)] == [True, False]
    assert freshness.is_current(root)
    (root / "agentfile.yaml").unlink()
    hand_off(root, "new")
    assert not freshness.refresh(root)


def test_refresh_never_writes_through_a_link(root):
    (root / ".cltree").mkdir()
    (root / delivery.SESSION_FILE).symlink_to(put(root, "notes.md", "mine"))
    with pytest.raises(CltreeError, match="it is a link"):
        freshness.refresh(root)
    assert (root / "notes.md").read_text() == "mine"


def test_the_report_follows_the_stored_text_and_the_registrations(root):
    register(root, "startup")
    hand_off(root, "not yet rendered")
    before = contents(root)
    data, agents = measure(root, "report")
    claude = agents["claude-code"]
    assert claude["bytes"] == (root / delivery.SESSION_FILE).stat().st_size
    assert claude["layers"]["graph"] == {"bytes": 11, "estimated_tokens": 3}
    assert claude["layers"]["handoff"]["bytes"] == agents["codex"]["bytes"] == 0
    assert "out of date" in data["missing"][0]
    assert "clear, compact" in claude["missing"][0]
    assert contents(root) == before
    (root / SCRIPT).chmod(0o644)
    claude = measure(root, "report")[1]["claude-code"]
    assert (claude["bytes"], claude["missing"][0]) == (0, f"{SCRIPT} is not executable")


def test_markdown_keeps_names_as_text_and_labels_estimates(root):
    put(root, f"{ONTOLOGY}/a|[b].yaml", "a: 1")
    register(root)
    printed = context(root, "benchmark", "report")
    assert "| graph | 11 (~3) | 0 (~0) | 0 (~0) |" in printed
    assert r"a\|\[b\].yaml | static" in printed
    assert "are estimates" in printed


def test_the_gate_weighs_overlap_budget_and_the_hook(root):
    register(root)
    claude = measure(root, "prompt-gate")[1]["claude-code"]
    assert (claude["worth_it"], claude["overlap_percent"]) == (False, 100)
    put(root, f"{ONTOLOGY}/big.enriched.yaml", facts(600))
    freshness.refresh(root)
    assert "over the budget of 500" in context(root, "benchmark", "prompt-gate")
    agents = measure(root, "prompt-gate", "--budget", 9000)[1]
    assert agents["claude-code"]["worth_it"]
    assert not agents["codex"]["worth_it"]
    needed = agents["claude-code"]["estimated_new_tokens"]
    assert not measure(root, "prompt-gate", "--budget", needed - 1)[1]["claude-code"]["worth_it"]


def test_bad_input_names_its_cause(root):
    assert "whole number" in context(root, "benchmark", "prompt-gate", "--budget=-1", status=2)
    assert "no agentfile" in context(root.parent, "benchmark", "report", status=1)


def test_all_three_installed_hooks_are_recognised(tmp_path):
    install(tmp_path, "--tools", "all")
    context(tmp_path, "handoff", "--note", "finish the cart")
    agents = measure(tmp_path, "report")[1]
    assert [agent["layers"]["handoff"]["bytes"] > 0 for agent in agents.values()] == [True] * 3
    (tmp_path / ".cltree/hooks/base-context-cursor.sh").unlink()
    cursor = measure(tmp_path, "report")[1]["cursor"]
    assert cursor["bytes"] == 0
    assert "base-context-cursor.sh, which is missing" in cursor["missing"][0]
