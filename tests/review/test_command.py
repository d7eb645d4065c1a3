"""`cltree review`, with comments, staging and commits."""

import pytest

from tests.review.conftest import LONG


def ids(project, *arguments):
    return [
        hunk["id"] for file in project.json("list", *arguments)["files"] for hunk in file["hunks"]
    ]


def test_hunks_are_judged_by_their_ids_until_the_file_changes(changed):
    (file,) = changed.json("list")["files"]
    assert (file["old_path"], file["kind"], file["added"], file["removed"]) == (
        None,
        "modified",
        3,
        3,
    )
    assert file["hunks"][0]["patch"].startswith("@@ -7,7 +7,7 @@\n line 7\n")
    first, second, third = ids(changed)
    assert changed.run("accept", first).stdout == "accepted 1 hunk in 1 file\n"
    assert "turns restore 2" in changed.run("reject", second, "--reason", "no").stdout
    before, stale = changed.text(), changed.run("reject", third)
    assert (stale.returncode, changed.text()) == (1, before)
    assert f"no hunk {third}: its file has changed since" in stale.stderr
    assert changed.run("accept", ".").returncode == 0
    assert changed.json("list")["files"] == []


def test_twin_hunks_have_their_own_ids_and_an_id_names_its_base(project):
    project.write({"a.txt": "same\n" * 8 + "old\n" + "same\n" * 8 + "old\n" + "same\n" * 8})
    project.shell("git commit -qam twins; sed -i s/old/new/ a.txt")
    first, second = ids(project, "--base", "head")
    assert first != second and project.run("reject", second).returncode == 0
    assert project.text().replace("same\n", "") == "new\nold\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list", "--base=--output=x"], "is no base and no commit"),
        (["list", "--base", "turn:9"], "no turn 9"),
        (["accept", "b.txt"], "b.txt has no change against pending"),
        (["comment", "a.txt:61", "x"], "a.txt has lines 1 to 60"),
        (["comment", "gone:1", "x"], "there is no file gone"),
        (["commit", "-m", "x"], "nothing to commit"),
    ],
)
def test_bad_input_is_named(changed, arguments, cause):
    done = changed.run(*arguments)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_comments_follow_their_lines_until_a_prompt_carries_them(changed):
    changed.run("comment", "a.txt:10-11", "why\x1b[201~ this?\r\n日本語")
    changed.run("comment", "b.txt:2", "and here")
    changed.shell("sed -i 1,2d a.txt")
    prompt = changed.run("prompt").stdout
    assert prompt.endswith("@a.txt#L8-9 why\\x1b[201~ this?\n日本語\n\n@b.txt#L2 and here\n")
    changed.talk.prompt(prompt.partition("@b.txt")[0])
    assert [each["text"] for each in changed.json("prompt", "--clear")["comments"]] == ["and here"]
    assert changed.run("prompt").stdout == ""


def test_staging_by_hunk_keeps_what_the_user_staged(project):
    project.shell("sed -i 's/line 20/staged/' a.txt; git add a.txt; sed -i 's/line 11/mine/' a.txt")
    project.claude("sed -i -E 's/line (10|30)/new \\1/' a.txt")
    first, second = ids(project)
    project.json("stage", first, second)
    project.json("unstage", second)
    wanted = LONG.replace("line 20", "staged").replace("line 10", "new 10")
    assert project.shell("git show :a.txt").decode() == wanted
    assert [facts.marks for facts in project.facts()] == [("staged",), ()]


@pytest.mark.parametrize("attributes", ["", "a.txt text eol=crlf", "a.txt filter=rot"])
def test_a_commit_holds_what_was_accepted_through_the_users_filters(project, attributes):
    project.write({".gitattributes": attributes, "new.txt": ""})
    project.shell(
        "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m';"
        "git add --renormalize .; git add .gitattributes; git commit -qm filter; rm a.txt new.txt;"
        "git checkout -q a.txt; sed -i 's/line 20/mine/' a.txt"
    )
    project.claude("sed -i -E 's/line (10|30)/new \\1/' a.txt; echo new > new.txt; rm b.txt")
    project.accept(hunk=0)
    project.json("accept", "new.txt", "b.txt")
    project.json("commit", "-m", "accepted")
    committed = project.shell("git cat-file --filters HEAD:a.txt").decode().replace("\r", "")
    assert committed == LONG.replace("line 10", "new 10")
    assert project.shell("git status --porcelain") == b" M a.txt\n"
    assert project.hunks() == {"a.txt": ["-line 30 +new 30"]}


def test_a_held_lock_and_a_failing_hook_lose_nothing(changed, monkeypatch):
    changed.accept(hunk=0)
    changed.write({".git/index.lock": ""})
    done = changed.run("commit", "-m", "words")
    assert (done.returncode, "index.lock" in done.stderr) == (1, True)
    changed.write({".git/hooks/commit-msg": "#!/bin/sh\necho no ticket named >&2; exit 1"})
    changed.shell("rm .git/index.lock; chmod +x .git/hooks/commit-msg")
    monkeypatch.setenv("GIT_EDITOR", "echo my long message >")
    done = changed.run("commit")
    assert done.returncode == 1 and "no ticket named; the message is kept" in done.stderr
    assert changed.shell("git status --porcelain") == b" M a.txt\n"
    changed.shell("rm .git/hooks/commit-msg")
    monkeypatch.setenv("GIT_EDITOR", "true")
    assert changed.run("commit").returncode == 0
    assert changed.shell("git log -1 --format=%s") == b"my long message\n"


@pytest.mark.parametrize("name", ["a.txt", "with space.txt", "odd#$(name)"])
def test_only_a_prompt_that_has_a_comment_at_its_place_closes_it(project, name):
    project.write({name: "text\n"})
    project.json("comment", f"{name}:1", "why")
    project.talk.prompt(f"why did you change {name}")
    project.talk.prompt(project.json("prompt")["prompt"] or pytest.fail("it was closed"))
    assert project.json("prompt")["comments"] == []
