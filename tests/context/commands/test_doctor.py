import json

import pytest

from tests.context.running import contents, context, faults, install, put

SCRIPT = ".cltree/hooks/base-uncommitted.sh"
SKILL = ".claude/skills/load-context/SKILL.md"
CURSOR, LOCAL = ".cursor/hooks.json", ".claude/settings.local.json"


def cursor_hook(event, command):
    return json.dumps({"version": 1, "hooks": {event: [{"command": command}]}})


@pytest.fixture
def installed(tmp_path):
    install(tmp_path, "--tools", "all")
    return tmp_path


@pytest.mark.parametrize(
    ("path", "text", "check", "blamed"),
    [
        ("agentfile.yaml", "version: 1\ntols: []\n", "agentfile", None),
        (".cltree/manifest.json", "{", "manifest", None),
        ("AGENTS.md", "<!-- cltree:region id=base fragment=base@1 -->\n", "broken-region", None),
        ("AGENTS.md", "No region.\n", "missing", None),
        ("AGENTS.override.md", "Mine.\n", "hidden", "AGENTS.md"),
        ("CLAUDE.md", "`@AGENTS.md`\n```\n@AGENTS.md\n```\n", "no-import", None),
        (".claude/settings.json", "// why\n{}", "invalid-json", None),
        (LOCAL, '{"hooks": {"Stop": 3}}', "invalid-json", None),
        (LOCAL, '{"hooks": {"OnStart": [{"hooks": [{"command": "ls"}]}]}}', "unknown-event", None),
        (CURSOR, cursor_hook("sessionStart", SCRIPT), "runs-twice", None),
        (CURSOR, cursor_hook("stop", "sh tools/gone.sh"), "missing-script", "tools/gone.sh"),
        (".agents/skills/mine/SKILL.md", "---\nname: other\n---\n", "skill-name", None),
        (".cursor/rules/style.md", "Be brief.\n", "cursor-rule", None),
    ],
)
def test_a_fault_is_found_and_nothing_changes(installed, path, text, check, blamed):
    put(installed, path, text)
    before = contents(installed)
    assert (check, blamed or path) in faults(installed)
    assert contents(installed) == before


@pytest.mark.parametrize(
    ("path", "text", "status"),
    [("AGENTS.md", "# Notes\ncafé\n", 0), (LOCAL, '{\n"env": {"A": "café"}}', 1)],
)
def test_a_file_that_is_not_utf_8_is_named(installed, path, text, status):
    rest = (installed / path).read_bytes() if path == "AGENTS.md" else b""
    (installed / path).write_bytes(text.encode("cp1252") + rest)
    assert f"{path}: line 2 is not UTF-8" in context(installed, "doctor", status=status)


def test_a_managed_file_in_utf_16_is_one_fault(installed):
    (installed / "AGENTS.md").write_text((installed / "AGENTS.md").read_text(), encoding="utf-16")
    output = context(installed, "doctor", status=1)
    assert "AGENTS.md: it is not UTF-8 text\n      fix: save it as UTF-8" in output
    assert output.count("AGENTS.md") == 1


def test_a_blank_settings_file_is_an_empty_one(installed):
    (installed / LOCAL).write_bytes(b"\r\n")
    assert faults(installed, status=0) == set()


@pytest.mark.parametrize(
    ("path", "text", "hint"),
    [
        ("agentfile.yaml", "version: 1\ntools\uff1a\n  - codex\nx: 1\n", "2 has a fullwidth colon"),
        (LOCAL, '{\n"env":\xa0{}}', "2 has a no-break space"),
    ],
)
def test_a_look_alike_is_named(installed, path, text, hint):
    put(installed, path, text)
    assert f"line {hint}" in context(installed, "doctor", status=1)


def test_a_missing_file_and_a_script_that_cannot_run(installed):
    (installed / SKILL).unlink()
    (installed / SCRIPT).chmod(0o644)
    assert faults(installed) == {("missing", SKILL), ("not-executable", SCRIPT)}
    assert f"chmod +x {SCRIPT}" in context(installed, "doctor", status=1)
    (installed / SCRIPT).unlink()
    assert faults(installed) == {("missing", SKILL), ("missing", SCRIPT)}
    context(installed, "update", "--apply", "--allow-exec-adapters")
    assert faults(installed, status=0) == set()


def test_an_edit_is_a_fault_until_an_update_keeps_it(installed):
    put(installed, SKILL, (installed / SKILL).read_text() + "One more step.\n")
    assert faults(installed) == {("edited", SKILL)}
    context(installed, "update", "--apply", "--allow-exec-adapters")
    assert faults(installed, status=0) == set()
    assert "One more step." in (installed / SKILL).read_text()


def test_a_dependency_fault(installed):
    put(installed, "agentfile.yaml", "version: 1\ntools: [codex]\nfragments: [{id: absent}]\n")
    assert faults(installed) == {("dependency", "agentfile.yaml")}


def test_codex_counts_the_whole_chain_against_its_own_limit(installed):
    scopes = "project: {name: shop, scopes: [{path: .}, {path: api}]}"
    put(installed, "agentfile.yaml", f"version: 1\ntools: [codex]\n{scopes}\n")
    put(installed, "api/AGENTS.md", "x" * 32_700)
    assert faults(installed) == {("too-long", "api/AGENTS.md")}
    put(installed, ".codex/config.toml", "project_doc_max_bytes = 65536\n")
    assert faults(installed, status=0) == set()


def test_a_linked_claude_file_and_ordinary_commands_are_no_fault(tmp_path):
    put(tmp_path, "AGENTS.md", "Mine.\n")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    put(tmp_path, CURSOR, cursor_hook("stop", "npx prettier --check src/a.ts"))
    install(tmp_path, "--tools", "all")
    assert faults(tmp_path, status=0) == set()


def test_a_folder_with_no_agentfile(tmp_path):
    assert "cltree context init" in context(tmp_path, "doctor", status=1)
