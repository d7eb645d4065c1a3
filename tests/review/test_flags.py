from tests.turns.talk import Talk


def flags(project, name="a.txt"):
    return [facts.flags for facts in project.facts(name)]


def test_lines_that_were_read_raise_no_flag_through_claudes_own_edits(changed):
    changed.claude("sed -i 's/line 20/again/; s/new 10/newer/' a.txt; echo more >> b.txt")
    assert flags(changed) + flags(changed, "b.txt") == [()] * 5


def test_unread(project):
    with project.talk.turn():
        project.talk.bash("head -20 a.txt")
        project.talk.bash("sed -i 's/line [14]0/new/' a.txt")
    assert flags(project) == [(), ("unread",)]


def test_stale_and_overwrote(project):
    project.talk.read("a.txt")
    project.shell("sed -i 's/line 40/mine/' a.txt")
    project.claude("sed -i 's/line 10/new/; s/mine/new/' a.txt")
    assert flags(project) == [("stale",), ("overwrote", "stale")]


def test_overwriting_another_conversations_lines(project):
    with project.talk.turn():
        other = Talk(project, "two")
        with other.turn():
            other.edit("a.txt", "line 10", "theirs")
        project.talk.edit("a.txt", "theirs", "ours")
    assert flags(project) == [("overwrote",)]


def test_protected_and_unsure_files_come_first(project):
    project.write({".cltree/config.toml": '[guard]\nprotected = ["z"]\n'})
    with project.talk.turn():
        project.talk.bash("./script.sh", runs="echo x > z; echo x > plain")
        project.talk.bash("make", runs="echo x > y", seconds=6)
    files = project.json("list")["files"]
    listed = [(file["path"], file["hunks"][0]["flags"]) for file in files]
    assert listed == [("z", ["protected"]), ("y", ["unsure"]), ("plain", [])]


def test_a_rejection_is_told_once_and_flagged_when_it_comes_back(changed):
    changed.reject(hunk=1, reason="too clever")
    changed.talk = Talk(changed, "after a restart")
    with changed.talk.turn() as answer:
        assert "too clever\na.txt, at line 30:\n  - line 30\n  + new 30" in answer.context
        changed.talk.edit("a.txt", "line 30", "  new 30")
        changed.talk.edit("a.txt", "line 40", "other")
    assert flags(changed) == [(), ("rejected",), (), ()]
    assert not changed.talk.prompt().context
