"""Rules that live only in CLAUDE.md reach the agents that read AGENTS.md."""

import subprocess

import pytest

from tests.context.running import contents, context, put


def init(root, tools="all"):
    context(root, "init", "--yes", "--tools", tools)
    return (root / "AGENTS.md").read_text()


def updated(root):
    context(root, "update", "--apply", "--yes")
    context(root, "update", "--check")
    return (root / "AGENTS.md").read_text()


def test_the_rules_are_carried_and_follow_edits(tmp_path):
    mine = b"\xef\xbb\xbf# Rules\r\n\r\n<!-- for people -->\r\n- Prices are in cents.\r\n"
    claude = tmp_path / "CLAUDE.md"
    claude.write_bytes(mine)
    text = init(tmp_path)
    assert "# Rules\n\n- Prices are in cents.\n-->\n" in text and "@AGENTS.md" not in text
    assert claude.read_bytes().startswith(mine)
    claude.write_bytes(claude.read_bytes().replace(b"cents", b"pence"))
    text = updated(tmp_path)
    assert "in pence" in text and "cents" not in text
    claude.write_text("@AGENTS.md\n")
    assert "claude-rules" not in updated(tmp_path)


def test_nothing_in_the_rules_ends_the_comment_or_hides_the_marker(tmp_path):
    put(tmp_path, ".claude/CLAUDE.md", "Flow:\n\n```\n<!-- kept -->\na --> b\n")
    assert "```\n<!-- kept --&gt;\na --&gt; b\n```\n-->\n" in init(tmp_path)
    context(tmp_path, "update", "--check")


def test_no_copy_is_made_where_none_is_needed(tmp_path):
    for name, tools in (("alone", "claude-code"), ("twin", "all"), ("link", "all")):
        root = tmp_path / name
        put(root, "AGENTS.md", "Use tabs.\n" * (name != "alone"))
        if name == "link":
            (root / "CLAUDE.md").symlink_to("AGENTS.md")
        else:
            put(root, "CLAUDE.md", "Use tabs.\n")
        assert "claude-rules" not in init(root, tools)


@pytest.mark.parametrize("is_link", [False, True])
def test_private_rules_reach_no_other_file(tmp_path, is_link):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    put(tmp_path, "CLAUDE.local.md", "PRIVATE local\n")
    if is_link:
        (tmp_path / "CLAUDE.md").symlink_to("CLAUDE.local.md")
    else:
        put(tmp_path, ".gitignore", "CLAUDE.md\n")
        put(tmp_path, "CLAUDE.md", "PRIVATE ignored\n")
    init(tmp_path)
    holders = {path for path, data in contents(tmp_path).items() if b"PRIVATE" in data}
    assert {it for it in holders if "/backups/" not in it} == {"CLAUDE.md", "CLAUDE.local.md"}


def test_rules_too_long_for_codex_are_pointed_to(tmp_path):
    put(tmp_path, "CLAUDE.md", "A rule of some length.\n" * 2000)
    text = init(tmp_path)
    assert "Read CLAUDE.md before you start" in text and "some length" not in text


def test_the_real_claude_code_gets_the_rules_once(claude, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    put(
        tmp_path, "CLAUDE.md", "# Rules\n\nPrices are in cents.\n\n```\na --> b\n```\n\nUse tabs.\n"
    )
    put(tmp_path, "README.md", "Sells green tea, as @notes.txt says.\n")
    put(tmp_path, "notes.txt", "NOT IMPORTED\n")
    assert "Prices are in cents." in init(tmp_path)
    claude.prepare(["Hello."])
    with claude.conversation(tmp_path) as say:
        say("hello")
    (sent,) = claude.turns()
    assert [sent.count(it) for it in ("in cents.", "Use tabs.", "Sells green tea")] == [1, 1, 1]
    assert "NOT IMPORTED" not in sent


def test_a_formatter_that_reaches_only_the_original_causes_no_drift(tmp_path):
    claude = put(tmp_path, "CLAUDE.md", "Rules\n=====\n* Use *tabs*.\n")
    init(tmp_path)
    text = claude.read_text().replace("Rules\n=====\n* Use *tabs*", "# Rules\n\n- Use _tabs_")
    claude.write_text(text)
    context(tmp_path, "update", "--check")
    claude.write_text(text.replace("tabs", "spaces"))
    context(tmp_path, "update", "--check", status=1)


def test_branches_that_change_rules_scripts_and_folders_merge(tmp_path):
    def git(*arguments):
        identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True)

    def commit():
        updated(tmp_path)
        git("add", ".")
        git("commit", "-qm", "Change")

    git("init", "-qb", "main")
    claude = put(tmp_path, "CLAUDE.md", "Build fast.\n\nBe kind.\n\nTest fast.\n")
    makefile = put(tmp_path, "Makefile", "build:\n\ntest:\n")
    put(tmp_path, "src/first/a.c", "")
    init(tmp_path)
    commit()
    for word in ("build", "test"):
        git("checkout", "-qb", word, "main")
        claude.write_text(claude.read_text().replace(f"{word.title()} fast", f"Always {word}"))
        makefile.write_text(makefile.read_text().replace(f"{word}:", f"{word} {word}-all:"))
        put(tmp_path, f"src/{word}/a.c", "")
        commit()
    git("merge", "-q", "--no-edit", "build")
    context(tmp_path, "update", "--check")
    text = (tmp_path / "AGENTS.md").read_text()
    assert all(it in text for it in ("Always build", "Always test", "build-all", "test-all"))
