"""Lines that one conversation read and built on, and another checkout changes."""

import os
import subprocess
import sys
import time

import pytest

from cltree.conversations.collisions import notices
from cltree.workspace.checkout import Checkout
from tests.conversations.checkouts import SIGNATURE, Claude, commit, git, make_checkouts, replace
from tests.conversations.checkouts import seen_from as all_seen_from
from tests.e2e.app import CLTREE
from tests.hooks.events import logged
from tests.hooks.test_real_claude import tool

TOLD = "two changes lines of api.py that this conversation read and built on."


@pytest.fixture
def checkouts(tmp_path):
    yield make_checkouts(tmp_path / "main")
    assert logged() == ""


def seen_from(root):
    return [(path, other) for path, kind, other, _ in all_seen_from(root) if kind == "read_changed"]


def built_on_api(root):
    reader = Claude(root)
    reader.read("api.py")
    reader.write()
    return reader


def test_only_lines_that_were_read_and_then_built_on_count(checkouts):
    _, one, two = checkouts
    reader = Claude(one)
    reader.write("early.py")
    reader.read_lines("api.py", 1, 4)
    replace(two / "api.py", *SIGNATURE)
    assert seen_from(one) == []
    reader.write()
    assert (seen_from(one), seen_from(two)) == ([("api.py", "two")], [("api.py", "one")])
    git(two, "checkout", "api.py")
    replace(two / "api.py", "VALUE_5 ", "FIVE ")
    replace(two / "api.py", "    return name\n\n", "    print(name)\n    return name\n")
    assert seen_from(one) == []
    (two / "api.py").unlink()
    assert seen_from(one) == [("api.py", "two")]
    (one / "caller.py").unlink()
    assert seen_from(one) == []


@pytest.mark.parametrize("changed", [9, 10, 12, 13])
def test_lines_are_followed_through_the_edits_of_both_sides(checkouts, changed):
    _, one, two = checkouts
    reader = Claude(one)
    reader.bash("{ seq 5; cat api.py; } > new; mv new api.py")
    reader.bash("sed -n 15,17p api.py")
    reader.bash("tail -n +3 api.py > new; mv new api.py")
    replace(two / "api.py", "def ", "import os\n" * 20 + "def ")
    replace(two / "api.py", f"VALUE_{changed} ", "CHANGED ")
    assert seen_from(one) == [("api.py", "two")] * (10 <= changed <= 12)


def test_each_claude_is_told_once_and_it_holds_until_the_reader_has_merged(checkouts):
    main, one, two = checkouts
    reader, changer, bystander = Claude(one), Claude(two), Claude(main)
    reader.read("api.py")
    reader.write()
    replace(two / "api.py", *SIGNATURE)
    assert [reader.news(), reader.news(), bystander.news()] == [[TOLD], None, None]
    assert changer.news() == ["one read and built on lines of api.py that this checkout changes."]
    reader.read("api.py")
    reader.send("SessionStart", source="compact")
    commit(two)
    git(main, "merge", "two")
    assert [seen_from(root) for root in checkouts] == [[], [("api.py", "main")], []]
    assert reader.news() is None
    git(one, "merge", "main")
    assert (seen_from(one), reader.news()) == ([], None)
    replace(two / "api.py", "return name", "return title")
    assert reader.news() == [TOLD]


def test_a_change_that_goes_on_and_then_lands_is_not_told_again(checkouts):
    main, one, two = checkouts
    reader = built_on_api(one)
    replace(two / "api.py", *SIGNATURE)
    assert reader.news() == [TOLD]
    replace(two / "api.py", "VALUE_30 ", "LAST ")
    commit(two)
    git(main, "merge", "two")
    git(main, "branch", "-m", "trunk")
    assert (seen_from(one), reader.news(), reader.news()) == ([("api.py", "trunk")], None, None)


def test_the_same_change_in_another_checkout_is_news(checkouts):
    main, one, two = checkouts
    reader = built_on_api(one)
    git(main, "worktree", "add", three := main.parent / "three")
    for root in (two, three):
        replace(root / "api.py", *SIGNATURE)
        assert reader.news() == [TOLD.replace("two", root.name)]


def test_a_checkout_that_was_broken_for_a_while_is_not_told_again(checkouts):
    main, one, two = checkouts
    reader, index = built_on_api(one), main / ".git/worktrees/two/index"
    replace(two / "api.py", *SIGNATURE)
    assert reader.news() == [TOLD]
    for data in (b"broken" * 20, index.read_bytes()):
        index.write_bytes(data)
        assert reader.news() is None


@pytest.mark.parametrize("is_reworded", [False, True])
def test_old_work_that_both_have_is_no_collision(checkouts, monkeypatch, is_reworded):
    main, _, two = checkouts
    reader = built_on_api(main)
    replace(two / "api.py", *SIGNATURE)
    assert seen_from(two) == [("api.py", "main")]
    if is_reworded:
        replace(main / "caller.py", "you", "me")
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 1} +0000")
    commit(main)
    git(two, "merge", "main")
    (main / "caller.py").write_text("by hand\n")
    assert seen_from(two) == []
    reader.write("later.py")
    assert seen_from(two) == [("api.py", "main")]


def test_a_worktree_has_none_of_the_reads_of_an_earlier_one_in_its_folder(checkouts):
    main, one, two = checkouts
    built_on_api(one)
    git(main, "worktree", "remove", "--force", one)
    git(main, "worktree", "add", "-b", "again", one)
    (one / "caller.py").write_text("by hand\n")
    replace(two / "api.py", *SIGNATURE)
    assert seen_from(two) == []


def test_a_file_where_the_other_has_a_folder_conflicts(checkouts):
    _, one, two = checkouts
    (one / "tools").write_text("a script\n")
    (two / "tools").mkdir()
    (two / "tools/build").write_text("another\n")
    for root, other in ((one, "two"), (two, "one")):
        assert all_seen_from(root) == [("tools", "both_changed", other, False)]
        told = f"{other} also changes tools, and the two would conflict."
        assert Claude(root).first_news == [told]
    for root in (one, two):
        commit(root)
    git(one, "mv", "tools", "script")
    assert all_seen_from(one) == []


def test_a_read_from_before_claude_entered_its_worktree_counts(checkouts):
    main, one, two = checkouts
    reader = Claude(main)
    reader.read("api.py")
    reader.folder = one
    reader.news()
    reader.write(one / "caller.py")
    replace(two / "api.py", *SIGNATURE)
    assert (seen_from(main), reader.news()) == ([], [TOLD])


def test_what_does_not_fit_a_notice_waits_for_the_next(checkouts):
    _, one, two = checkouts
    names = [f"file-{number:02}.py" for number in range(60)]
    for root in (one, two):
        for name in names:
            (root / name).write_text(root.name)
    claude = Claude(one)
    told = [*claude.first_news, *claude.news()]
    assert told == [f"two also changes {name}, and the two would conflict." for name in names]
    assert claude.news() is None


def test_a_survey_that_runs_out_of_time_forgets_nothing(tmp_path, monkeypatch):
    _, one, two = make_checkouts(tmp_path / "main")
    for root in (one, two):
        replace(root / "api.py", "name", root.name)
    claude = Claude(one, "first")
    monkeypatch.setattr(notices, "SURVEY_SECONDS", 0)
    assert notices.tell_collisions(Checkout(one), "first", 5000) == ""
    assert (len(claude.first_news), claude.news()) == (1, None)
    assert "took too long" in logged()


def test_with_one_checkout_a_prompt_loads_no_survey(tmp_path):
    git(tmp_path, "init")
    code = (
        "import sys; from cltree.conversations.collisions import notices as n;"
        "n.tell_collisions(n.Checkout('.'), 'first', 5000); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert {"subprocess", "cltree.conversations.survey"}.isdisjoint(loaded)


def test_the_real_claude_is_told_once(checkouts, claude, home, monkeypatch):
    _, one, two = checkouts
    monkeypatch.setenv("CLTREE_STATE_DIR", os.fspath(home / "state"))
    plugin = subprocess.check_output([CLTREE, "plugin"], text=True).strip()
    calls = tool("Read", "api.py"), tool("Write", "caller.py", content="greet('you')\n")
    claude.prepare([*calls, "Written."], permission_mode="acceptEdits")
    with claude.conversation(one, "--plugin-dir", plugin) as say:
        say("write a caller")
        assert TOLD not in claude.turns()[-1]
        replace(two / "api.py", *SIGNATURE)
        for prompt in ("second", "third"):
            say(prompt)
            assert claude.turns()[-1].count(TOLD) == 1
