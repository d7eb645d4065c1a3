"""Facts, handoffs and docs, from `init` to each agent's hook."""

import json
import os
import subprocess

import pytest

from tests.context.running import context, install, put
from tests.e2e.app import CLTREE

SCHEMA = "model Invoice {\n  id Int @id\n}\n"
NOTE = 'Next: round the "tax" \\ once'


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path):
    root = tmp_path / "my shop"
    put(root, "prisma/schema.prisma", SCHEMA)
    git(root, "init")
    install(root, "--tools", "all", "--fragments", "prisma")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    return root


def run_hooks(commands, payload, folder, **environment):
    options = {"shell": True, "cwd": folder, "text": True, "env": os.environ | environment}
    return [subprocess.check_output(c, input=json.dumps(payload), **options) for c in commands]


def start_commands(path):
    groups = json.loads(path.read_text())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_a_handoff_reaches_the_next_conversation_once(claude, shop):
    command = f"'{CLTREE}' context handoff --note 'Round the tax once'"
    bash = {"name": "Bash", "input": {"command": command}}
    claude.prepare([{"tools": [bash]}, "Handed off."])
    with claude.conversation(shop, "--allowedTools", "Bash") as say:
        say("hand off")
    claude.prepare(["Hello."])
    with claude.conversation(shop) as say:
        say("hello")
    sent = claude.turns()[-1]
    assert (sent.count("Round the tax once"), "Handed off." in sent) == (1, False)
    assert sent.count("Invoice") == (shop / ".cltree/session-context.md").read_text().count(
        "Invoice"
    )
    assert "Invoice" in sent


def test_codex_and_cursor_get_the_same_facts_once(shop):
    context(shop, "handoff", "--note", NOTE)
    text = (shop / ".cltree/session-context.md").read_text()
    assert NOTE in text and "Invoice" in text

    payload = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(shop / "prisma")}
    outputs = run_hooks(start_commands(shop / ".codex/hooks.json"), payload, shop / "prisma")
    assert outputs.count(text) == 1

    payload = {"hook_event_name": "sessionStart", "cursor_version": "2.4", "session_id": "a"}
    own = json.loads((shop / ".cursor/hooks.json").read_text())["hooks"]["sessionStart"]
    (output,) = run_hooks([hook["command"] for hook in own], payload, shop)
    assert json.loads(output) == {"additional_context": text}
    claudes = start_commands(shop / ".claude/settings.json")
    assert NOTE not in "".join(run_hooks(claudes, payload, shop, CLAUDE_PROJECT_DIR=str(shop)))


def test_the_hook_flags_a_handoff_that_the_branch_has_moved_past(shop):
    context(shop, "handoff", "--note", NOTE)
    hook = [".cltree/hooks/base-context.sh"]
    for path, is_stale in ((".cltree/note", False), ("code.py", True)):
        put(shop, path, "x")
        git(shop, "add", ".")
        git(shop, "commit", "-m", path)
        assert run_hooks(hook, {}, shop)[0].startswith("The handoff below is stale") == is_stale
    assert "Handoff:   stale" in context(shop, "status")
    context(shop, "handoff", "--note", NOTE)
    git(shop, "checkout", "-b", "other")
    assert run_hooks(hook, {}, shop)[0].startswith("The handoff below is stale")


def test_a_token_in_a_build_address_and_guessed_routes_are_left_out(tmp_path):
    put(tmp_path, "compose.yaml", 'services: {a: {build: "https://example.com/a?token=MARK"}}')
    put(tmp_path, "next.config.js", "const basePath = '/s'; module.exports = {basePath}")
    put(tmp_path, "app/items/page.tsx", "export default function Page() {}")
    routers = [
        f"def m{n}():\n    r = APIRouter(prefix='/p{n}')\n    @r.get('/r{n}')\n    def f(): ...\n"
        for n in (1, 2)
    ]
    put(tmp_path, "api.py", "from fastapi import APIRouter\n" + "".join(routers))
    install(tmp_path, "--fragments", "docker-compose,nextjs,fastapi")
    text = (tmp_path / ".cltree/session-context.md").read_text()
    assert "MARK" not in text and "/p1/r2" not in text and "/s/items" in text


def test_facts_drift_and_are_refreshed_while_the_users_files_stay(shop):
    mine = [
        put(shop, name, "mine: true\n")
        for name in ("system_graph.yaml", ".cltree/ontology/prisma.enriched.yaml")
    ]
    put(shop, "prisma/schema.prisma", SCHEMA + SCHEMA.replace("Invoice", "Refund"))
    assert "Drifted from the code: .cltree/ontology/prisma.boot" in context(shop, "status")
    context(shop, "update", "--check", status=1)
    context(shop, "update", "--apply")
    install(shop)
    context(shop, "update", "--check")
    assert "Refund" in (shop / ".cltree/session-context.md").read_text()
    assert [path.read_text() for path in mine] == ["mine: true\n"] * 2


def test_docs_and_the_graph_are_written_only_as_asked(tmp_path):
    readme, page = put(tmp_path, "README.md", "# Mine\n"), tmp_path / "docs/PROJECT-CONTEXT.md"
    install(tmp_path, "--no-context-bootstrap")
    assert not page.exists() and not (tmp_path / "system_graph.yaml").exists()
    install(tmp_path, "--scaffold-docs")
    assert readme.read_text() == "# Mine\n" and "../system_graph.yaml" in page.read_text()
    page.write_text(page.read_text().replace("## Project context", "## Edited"))
    assert "was edited, and is kept" in install(tmp_path, "--enhance-docs", "--fragments", "k8s")
    enhanced = readme.read_text()
    assert enhanced.startswith("# Mine\n") and "AGENTS.md" in enhanced
    context(tmp_path, "update", "--apply")
    assert readme.read_text() == enhanced and "## Edited" in page.read_text()


@pytest.mark.parametrize("lifecycle", ["reusable", "current"])
def test_a_fragments_harness_is_used_or_leaves_without_drift(tmp_path, lifecycle):
    folder = tmp_path / ".cltree/library/fragments/team"
    capability = f"{{type: task_harness, source: audit.yaml, lifecycle: {lifecycle}}}"
    put(folder, "fragment.yaml", f"id: team\nversion: 1\ncapabilities: [{capability}]\n")
    put(folder, "audit.yaml", "goal: Audit the totals\n")
    install(tmp_path, "--fragments", "team")
    context(tmp_path, "handoff", "--note", "Go", "--harness", "audit")
    context(tmp_path, "handoff", "--close")
    context(tmp_path, "update", "--apply")
    context(tmp_path, "update", "--check")
    assert (tmp_path / ".cltree/task-harnesses/audit.yaml").exists() == (lifecycle == "reusable")
