"""Which lines Claude has, after reads, edits and commands."""

import json
import subprocess

import pytest

from tests.hook_events import wait_for_the_file_clock
from tests.hooks.events import Agent


@pytest.fixture
def long(root):
    path = root / "long.txt"
    path.write_text("".join(f"line {number}.\n" for number in range(1, 501)))
    return path


def read(agent, first, last):
    lines = (agent.root / "long.txt").read_text().split("\n")
    shown = lines[first - 1 : last]
    counts = {"startLine": first, "numLines": len(shown), "totalLines": len(lines)}
    agent.read("long.txt", file={"content": "\n".join(shown), **counts})


def edit(agent, old, new):
    path = agent.root / "long.txt"
    text = path.read_text()
    call = agent.call("Edit", "long.txt", old_string=old, new_string=new)
    agent.use(call, lambda: path.write_text(text.replace(old, new)), originalFile=text)


def bash(agent, command):
    call = agent.call("Bash", command=command)
    assert agent.send("PreToolUse", **call) is None
    done = subprocess.run(["bash", "-c", command], cwd=agent.folder, capture_output=True, text=True)
    agent.send("PostToolUse", **call, tool_response={"stdout": done.stdout.rstrip()})


def decision(agent, tool, name=None, **arguments):
    answer = agent.send("PreToolUse", **agent.call(tool, name, **arguments))
    return answer and f"{answer['permissionDecision']}: {answer['permissionDecisionReason']}"


def unread(agent):
    refusal = decision(agent, "Write", "long.txt")
    return refusal and refusal.partition(" Read ")[2].partition(" first")[0]


def test_ranges_add_up_until_a_write_is_allowed(agent, long):
    read(agent, 1, 5)
    assert unread(agent) == "lines 6-500"
    agent.news("see @long.txt#L7-10")
    assert unread(agent) == "lines 6, 11-500"
    read(agent, 6, 500)
    assert unread(agent) is None


def test_ranges_follow_claudes_own_edits(agent, long):
    read(agent, 10, 20)
    edit(agent, "line 12.\n", "one\ntwo\nthree\n")
    assert unread(agent) == "lines 1-9, 23-502"
    edit(agent, "line 1.\n", "first\n")
    edit(agent, "ne 500", "ne 0")
    assert unread(agent) == "lines 2-9, 23-502"
    bash(agent, "sed -i '2,3d; s/line 400/other/' long.txt")
    assert unread(agent) == "lines 2-7, 21-500"


def test_a_partial_read_revives_no_stale_range(agent, long):
    read(agent, 1, 501)
    long.write_text(long.read_text().replace("line 300", "the user's"))
    read(agent, 1, 5)
    assert unread(agent) == "lines 6-500"


def test_a_strict_edit_needs_only_its_own_lines(agent, long, home):
    settings = home / ".config/cltree/config.toml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text('[guard]\nmode = "strict"\n')
    read(agent, 10, 20)
    assert decision(agent, "Edit", "long.txt", old_string="line 20.\n", new_string="") is None
    refusal = decision(agent, "Edit", "long.txt", old_string=" 20.\nline 21", new_string="")
    assert "(code 6)" in refusal
    assert "Read line 21 first" in refusal


@pytest.mark.parametrize(
    ("command", "name", "code"),
    [
        ("cat a.txt", "a.txt", None),
        ("cat a.txt > /dev/null", "a.txt", 2),
        ("touch new.py", "new.py", None),
        ("seq 3 > new.py", "new.py", None),
        ("touch a.txt", "a.txt", 2),
        ("mv a.txt new.py", "new.py", 2),
        ("sed -i s/old/new/ a.txt", "a.txt", 2),
    ],
)
def test_what_a_command_lets_claude_overwrite(agent, command, name, code):
    wait_for_the_file_clock()
    bash(agent, command)
    assert agent.write_refusal(name) == code


def test_a_command_that_brings_in_unseen_text_leaves_a_stale_copy(agent, root):
    (root / "b.txt").write_text("unseen words\n")
    agent.read("a.txt")
    bash(agent, "sed -i s/old/new/ a.txt")
    assert agent.write_refusal("a.txt") is None
    bash(agent, "cat b.txt >> a.txt")
    assert agent.write_refusal("a.txt") == 7


def test_a_file_that_a_script_made_may_be_overwritten_and_one_that_it_moved_may_not(agent, root):
    with_python = "python3 -c \"import os; open('made', 'w').write('x'); os.rename('a.txt', 'z')\""
    agent.news()
    bash(agent, with_python)
    agent.send("Stop")
    assert (agent.write_refusal("made"), agent.write_refusal("z")) == (None, 2)


def test_subagents_keep_and_inherit_reads(agent, root):
    fork, plain = Agent(root, subagent="fork"), Agent(root, subagent="plain")
    agent.read("a.txt")
    agent.send("InstructionsLoaded", file_path=str(root / "c.txt"))
    fork.send("SubagentStart", agent_type="fork")
    plain.send("SubagentStart", agent_type="general-purpose")
    plain.read("b.txt")
    agent.send("SessionStart", source="compact")
    names = ("a.txt", "b.txt", "c.txt")
    assert [fork.write_refusal(name) for name in names] == [None, 2, None]
    assert [plain.write_refusal(name) for name in names] == [2, None, None]
    assert agent.write_refusal("a.txt") == 2


@pytest.mark.parametrize("content", [None, b"\xff{]\n", b'{"parentUuid": 3}\n["parentUuid"]\n'])
def test_without_a_usable_transcript_only_a_mention_is_in_doubt(agent, root, content):
    if content:
        (root / "log").write_bytes(content)
    fields = {"transcript_path": str(root / "log"), "prompt_id": "one"}
    agent.send("UserPromptSubmit", prompt="see @a.txt", **fields)
    answer = agent.send("PreToolUse", **agent.call("Write", "a.txt"), **fields)
    assert answer["permissionDecision"] == "ask"
    agent.send("PostToolUse", **agent.call("Read", "a.txt"), **fields)
    assert agent.send("PreToolUse", **agent.call("Write", "a.txt"), **fields) is None


@pytest.fixture
def protected(root):
    for name in (".cltree/config.toml", "db/migrations/1.sql"):
        (root / name).parent.mkdir(parents=True)
    (root / "db/migrations/1.sql").write_text("one\n")
    patterns = json.dumps(["/db/migrations/", ".claude/"])
    (root / ".cltree/config.toml").write_text(f"[guard]\nprotected = {patterns}\n")


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("echo x > db/migrations/2.sql", "deny"),
        ("cd db && sed -i s/a/b/ migrations/*.sql", "deny"),
        ("rm -r db/migrations", "deny"),
        ("rm -r db", "deny"),
        ("echo > .cltree/config.toml", "ask"),
        ("rm -r .cltree", "ask"),
        ("cat db/migrations/1.sql > copy.sql", None),
        ("ruff format db", None),
        ("prettier --write .", None),
        ("git checkout -- .", None),
    ],
)
def test_a_command_that_visibly_writes_a_protected_path(agent, protected, command, answer):
    found = decision(agent, "Bash", command=command)
    assert (found and found.partition(":")[0]) == answer


@pytest.mark.parametrize("place", [".claude/worktrees/fix", "../beside"])
def test_the_main_checkouts_uncommitted_settings_apply_in_a_worktree(root, place):
    main = root / "main"
    (main / ".cltree").mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    for words in (["init"], ["commit", "--allow-empty", "-mx"], ["worktree", "add", place]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    (main / ".cltree/config.toml").write_text('[guard]\nprotected = ["/migrations/", ".claude/"]\n')
    for start in (main, (main / place).resolve()):
        agent = Agent(start)
        agent.folder = (main / place).resolve()
        assert agent.write_refusal(agent.folder / "migrations/1.sql") == 2
        assert agent.write_refusal(agent.folder / "src/migrations/1.sql") is None
