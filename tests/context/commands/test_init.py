import json
import subprocess

import pytest

from cltree.context.commands import prompts
from cltree.context.library.agentfile import load_agentfile
from cltree.context.library.catalogue import Library
from tests.context.running import contents, context, faults, install, put

SKILL = "---\nname: load-context\ndescription: Mine.\n---\nMy own steps.\n"


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True)


@pytest.fixture
def answer(monkeypatch):
    """Stands in for a person, who says no only to questions that start with the given words."""

    def answer(*, fragments=(), text="", no=()):
        def pick(question, labels, checked):
            return list(fragments if "fragments" in question else checked)

        monkeypatch.setattr(prompts, "can_ask", lambda: True)
        monkeypatch.setattr(prompts, "choose_many", pick)
        monkeypatch.setattr(prompts, "ask_text", lambda question, default: text or default)
        monkeypatch.setattr(prompts, "confirm", lambda ask, default=False: not ask.startswith(no))

    return answer


@pytest.mark.parametrize("tools", ["all", "cursor", "Codex, CURSOR"])
def test_a_fresh_install_of_every_fragment_is_healthy_and_stable(tmp_path, tools):
    arguments = ("--tools", tools, "--fragments", ",".join(Library(tmp_path).ids()))
    install(tmp_path, *arguments)
    assert faults(tmp_path, status=0) == set()
    assert ("uncommitted" in (tmp_path / ".cursor/hooks.json").read_text()) == (tools != "all")
    before = contents(tmp_path)
    install(tmp_path, *arguments)
    context(tmp_path, "update", "--apply", "--allow-exec-adapters")
    assert contents(tmp_path) == before


def test_yes_installs_neither_suggestions_nor_code(tmp_path):
    put(tmp_path, "prisma/schema.prisma", "")
    report = json.loads(context(tmp_path, "init", "--yes", "--json"))
    assert list(report["fragments"]) == ["base"]
    assert [suggestion["id"] for suggestion in report["suggestions"]] == ["prisma"]
    assert ".claude/skills/load-context/SKILL.md" in report["withheld"]
    assert not (tmp_path / ".claude").exists()
    assert faults(tmp_path, status=0) == set()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--dry-run"], 0, "AGENTS.md"),
        ([], 2, "--yes"),
        (["--yes", "--tools", "vim"], 2, "vim"),
        (["--yes", "--fragments", "absent"], 1, "absent"),
    ],
)
def test_a_dry_run_or_bad_input_writes_nothing(tmp_path, arguments, status, said):
    assert said in context(tmp_path, "init", *arguments, status=status)
    assert list(tmp_path.iterdir()) == []


def test_a_skill_or_command_with_a_bundled_name_is_kept_under_another(tmp_path):
    put(tmp_path, ".claude/skills/load-context/SKILL.md", SKILL)
    put(tmp_path, ".claude/skills/load-context/run.sh", "true\n", 0o755)
    put(tmp_path, ".claude/commands/reload-context.md", "My command.\n")
    put(tmp_path, ".claude/commands/project-reload-context.md", "Another.\n")
    install(tmp_path)
    kept = tmp_path / ".claude/skills/project-load-context"
    assert (kept / "SKILL.md").read_text() == SKILL.replace("load-", "project-load-")
    assert (kept / "run.sh").stat().st_mode & 0o100
    assert "My own" not in (tmp_path / ".claude/skills/load-context/SKILL.md").read_text()
    assert contents(tmp_path / ".claude/commands") == {
        "project-reload-context.md": b"Another.\n",
        "project-reload-context-2.md": b"My command.\n",
    }
    assert faults(tmp_path, status=0) == set()


def test_init_acts_here_and_the_others_look_upward(tmp_path, monkeypatch):
    git(tmp_path, "init")
    (tmp_path / "app/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "app")
    context(None, "init", "--yes")
    monkeypatch.chdir("src")
    assert json.loads(context(None, "doctor", "--json"))["root"] == str(tmp_path / "app")


def test_answers_are_recorded_and_the_commit_holds_no_work_of_the_users(tmp_path, answer):
    git(tmp_path, "init")
    for path in ("prisma/schema.prisma", "compose.yaml", "CLAUDE.md", "staged.txt"):
        put(tmp_path, path, "mine\n")
    git(tmp_path, "add", "staged.txt")
    answer(fragments=["prisma"], text="db/main.prisma", no="Write them")
    assert "CLAUDE.md also holds your uncommitted work" in context(tmp_path, "init")
    assert [declined.id for declined in load_agentfile(tmp_path).spec.declined] == [
        "docker-compose"
    ]
    assert "db/main.prisma" in (tmp_path / "AGENTS.md").read_text()
    assert not (tmp_path / ".claude/skills").exists()
    left = ["A  staged.txt", "?? CLAUDE.md", "?? compose.yaml", "?? prisma/"]
    assert git(tmp_path, "status", "--porcelain").splitlines() == left


def test_the_question_about_code_lists_a_skill_that_displaces_the_users(tmp_path, answer):
    put(tmp_path, ".claude/skills/load-context/SKILL.md", SKILL)
    answer()
    assert "\n  .claude/skills/load-context/SKILL.md\n" in context(tmp_path, "init")
    assert (tmp_path / ".claude/skills/project-load-context").is_dir()


def test_no_to_the_plan_writes_nothing(tmp_path, answer):
    answer(no="Apply")
    context(tmp_path, "init")
    assert list(tmp_path.iterdir()) == []
