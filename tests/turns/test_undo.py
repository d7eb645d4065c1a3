"""A restore takes back Claude's steps, and never anyone else's work."""

import json

import pytest

from cltree.app.turns.restoring import _lines
from cltree.turns import authorship, model
from cltree.turns.command import main
from cltree.turns.recording import observer, recorder
from cltree.turns.records import open_records
from tests.needs import need_program
from tests.turns.talk import Talk

LONG = "".join(f"line {number}\n" for number in range(1, 51))


def text(project, name):
    path = project.root / name
    return path.read_text() if path.exists() else None


def authors(project, number=1):
    return {file.path: file.author for file in project.history.turn(number).files}


def run(project, *arguments):
    done = project.turns_command(*arguments, "--json")
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_save_during_a_dialog_that_is_refused_stays(talk, project):
    with talk.turn():
        call = talk.announce("Bash", command="./generate.sh")
        project.write({"mine.py": "mine"})
        talk.fail_in_transcript(call, "The user refused")
        talk.send("PostToolBatch")
    assert authors(project) == {"mine.py": "outside"}
    assert run(project, "restore", "1")[0] == 0
    assert text(project, "mine.py") == "mine"


def test_only_the_formatting_of_a_save_goes(talk, project):
    with talk.turn():
        project.write({"a.py": "my save\n"})
        talk.bash("black .", runs="sed -i s/my/MY/ a.py")
    project.restore(1)
    assert text(project, "a.py") == "my save\n"


@pytest.mark.parametrize("merge", ["merge -q", "merge -q --no-ff -m merged", "reset -q --hard"])
def test_work_merged_from_another_worktree_is_not_gits(talk, project, merge):
    project.shell("git worktree add -q ../side; cd ../side; echo me > b.txt; git commit -qam mine")
    with talk.turn():
        talk.bash("./work.sh", runs="cd ../side; echo new > a.txt; git commit -qam work")
        talk.bash(f"git {merge} side; git worktree remove ../side; git branch -D side")
    assert authors(project) == {"a.txt": "unsure", "b.txt": "git"}
    status, report = run(project, "restore", "1")
    assert (status, report["left_unsure"]) == (1, ["a.txt"])
    assert run(project, "restore", "1", "--all")[0] == 0
    assert (text(project, "a.txt"), text(project, "b.txt")) == ("old a.txt\n", "me\n")


def test_merged_work_that_was_pushed_first_is_not_gits(talk, project):
    project.shell("git clone -q --bare . ../remote; git remote add origin ../remote")
    project.shell("git clone -q ../remote ../mate; git worktree add -q ../side")
    with talk.turn():
        project.shell("cd ../mate; echo mate > b.txt; git commit -qam mate; git push -q")
        work = "git fetch -q; git pull -q origin HEAD; echo new > a.txt; git commit -qam work"
        talk.bash("./work.sh", runs=f"cd ../side; {work}; git push -q origin side")
        talk.bash("git merge -q side")
    assert authors(project) == {"a.txt": "unsure", "b.txt": "git"}
    assert run(project, "restore", "1")[0] == 1


def test_an_ignored_file_that_a_script_made_is_named_and_fails_the_restore(talk, project):
    project.write({".gitignore": "*.db\nbuild/\n*.log\n"})
    with talk.turn():
        talk.bash("./seed.sh", runs="echo rows > dev.db; mkdir build; touch build/x run.log")
    assert project.files() == {"dev.db": "created unsaved"}
    status, report = run(project, "restore", "1")
    assert (status, [each["path"] for each in report["refusals"]]) == (1, ["dev.db"])
    assert text(project, "dev.db") == "rows\n"


def test_a_save_during_the_dialog_of_a_write_comes_back(talk, project):
    with talk.turn():
        talk.write("new.txt", "Claude's", in_dialog=lambda: project.write({"new.txt": "mine"}))
    project.restore(1)
    assert text(project, "new.txt") == "mine"


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_save_that_makes_an_edit_fail_stays(talk, project, is_reported):
    with talk.turn():
        talk.read("a.txt")
        call = talk.announce("Write", file_path=str(project.root / "a.txt"))
        project.write({"a.txt": "mine"})
        if is_reported:
            talk.finish(call, event="PostToolUseFailure", error="File content has changed")
        else:
            talk.fail_in_transcript(call, "It was stopped while running")
    assert run(project, "restore", "1")[0] == (not is_reported)
    assert text(project, "a.txt") == "mine"


def edit_in_an_unfinished_batch(talk, project):
    """The next call of the batch is one that no hook hears of, such as WebFetch."""
    talk.prompt()
    talk.read("a.txt")
    call = talk.announce("Edit", file_path=str(project.root / "a.txt"))
    project.write({"a.txt": "new\n"})
    talk.send("PostToolUse", **call, duration_ms=5)


def test_a_save_after_an_interrupted_batch_is_no_formatters_work(talk, project):
    edit_in_an_unfinished_batch(talk, project)
    project.close_turn(1)
    project.write({"a.txt": "new\nmine\n"})
    with talk.turn():
        talk.bash("ls")
    project.restore(1, merge=True)
    assert text(project, "a.txt") == "old a.txt\nmine\n"


def test_a_save_in_the_middle_of_a_long_batch_is_unsure(talk, project, monkeypatch):
    monkeypatch.setattr(authorship, "SHORT_NS", 1)
    edit_in_an_unfinished_batch(talk, project)
    project.write({"a.txt": "new\nmine\n"})
    talk.send("PostToolBatch")
    talk.send("Stop")
    assert run(project, "restore", "1")[0] == 1
    assert text(project, "a.txt") == "old a.txt\nmine\n"


def test_what_the_user_wrote_before_an_edit_stays(talk, project):
    with talk.turn():
        project.shell("echo mine >> a.txt")
        talk.edit("a.txt", "old", "new")
    project.restore(1)
    assert text(project, "a.txt") == "old a.txt\nmine\n"


def test_another_conversations_edit_during_a_command_is_outside(talk, project):
    other = Talk(project, "two")
    with talk.turn():
        talk.bash("./script.sh", runs=":", meanwhile=lambda: other.edit("a.txt", "old", "new"))
    assert authors(project) == {"a.txt": "outside"}


def test_work_after_claude_died_in_a_command_is_not_put_down_to_it(talk, project, monkeypatch):
    talk.prompt()
    talk.announce("Bash", command="./script.sh")
    project.write({"mine.txt": "later"})
    monkeypatch.setattr(recorder, "is_alive", lambda _: False)
    assert main(["restore", "1", "-p", str(project.root)]) == 1
    assert text(project, "mine.txt") == "later"
    assert not project.history.turn(1).is_complete


def test_a_turn_that_may_have_missed_a_commands_work_fails_the_restore(talk, project):
    with talk.turn():
        talk.bash("touch made")
    with open_records(project.checkout, writes=True) as records:
        records.update(1, is_complete=False)
    assert run(project, "restore", "1")[0] == 1
    assert text(project, "made") is None


@pytest.mark.parametrize("is_listed", [False, True])
def test_what_a_running_task_has_written_so_far_is_undone(talk, project, is_listed):
    with talk.turn(background_tasks=[{"id": "task"}]):
        talk.start_task("echo x > out; sleep 600")
    project.write({"out": "x"})
    if is_listed:
        assert [file["path"] for file in run(project, "list")[1]["turns"][0]["files"]] == ["out"]
    assert project.history.plan_restore(1).changes == (("out", "remove"),)
    assert b"still runs: echo x > out" in project.turns_command("restore", "1").stdout


def test_a_save_during_a_command_that_only_reads_is_outside(talk, project):
    with talk.turn():
        talk.bash("sleep 6", runs=":", seconds=6, meanwhile=lambda: project.write({"a.txt": "x"}))
    assert authors(project) == {"a.txt": "outside"}


def test_a_save_during_a_long_command_is_unsure_and_stays(talk, project):
    with talk.turn():
        edit = "sed -i s/old/new/ a.txt"
        save = lambda: project.write({"b.txt": "mine"})  # noqa: E731
        talk.bash(f"{edit} && make test", runs=edit, seconds=6, meanwhile=save)
    status, report = run(project, "restore", "1")
    assert (status, report["left_unsure"]) == (1, ["b.txt"])
    assert (text(project, "a.txt"), text(project, "b.txt")) == ("old a.txt\n", "mine")
    assert run(project, "restore", "1", "--all")[0] == 0
    assert text(project, "b.txt") == "old b.txt\n"


@pytest.mark.parametrize("is_after_the_next_prompt", [False, True])
def test_a_background_task_writes_in_the_turn_that_started_it(
    talk, project, is_after_the_next_prompt
):
    running = {"background_tasks": [{"id": "task"}]}
    with talk.turn("first", **running):
        talk.start_task("sleep 5; echo done > out.txt")
    if is_after_the_next_prompt:
        talk.prompt("second")
    project.write({"out.txt": "done\n"})
    if not is_after_the_next_prompt:
        talk.prompt("second")
    talk.send("Stop", background_tasks=[])
    assert (authors(project, 1), authors(project, 2)) == ({"out.txt": "claude"}, {})
    project.restore(1)
    assert text(project, "out.txt") is None


def test_a_subagent_writes_in_the_turn_that_started_it(talk, project):
    with talk.turn("first"):
        talk.send("SubagentStart", agent_id="helper")
    with talk.turn("second"):
        call = {"tool_name": "Bash", "tool_input": {"command": "touch out"}, "agent_id": "helper"}
        talk.send("PreToolUse", **call)
        project.shell("touch out")
        talk.send("PostToolUse", **call, duration_ms=100)
    assert (authors(project, 1), authors(project, 2)) == ({"out": "claude"}, {})


def test_saves_beside_a_server_are_outside_and_beside_another_task_unsure(talk, project):
    for number, command, author in ((1, "npm run dev", "outside"), (2, "./build.sh", "unsure")):
        with talk.turn(background_tasks=[]):
            talk.start_task(command)
            project.write({"a.txt": command})
        assert authors(project, number) == {"a.txt": author}


def test_what_a_cancelled_command_wrote_is_claudes(talk, project):
    talk.prompt()
    call = talk.announce("Bash", command="echo x > out; sleep 60")
    project.shell("echo x > out")
    talk.fail_in_transcript(call, "It was stopped while running")
    with talk.turn("a correction"):
        pass
    assert authors(project) == {"out": "claude"}


@pytest.mark.parametrize("tool", ["mcp__files__write", "Monitor"])
def test_other_tools_write_as_bash_does(talk, project, tool):
    with talk.turn():
        talk.read("a.txt")
        call = talk.announce(tool, command="./watch.sh")
        project.write({"a.txt": "by the tool"})
        talk.finish(call)
    assert authors(project) == {"a.txt": "claude"}
    assert not talk.prompt().context


def test_an_ignored_file_that_is_edited_by_name_is_restored(talk, project):
    project.write({".gitignore": "local.cfg\n", "local.cfg": "port = 1\n"})
    with talk.turn():
        talk.edit("local.cfg", "1", "2")
    assert run(project, "restore", "1")[0] == 0
    assert text(project, "local.cfg") == "port = 1\n"


def test_ignored_files_that_are_lost_are_listed_and_fail_the_restore(talk, project):
    project.write({".gitignore": ".env\n*.db\n", ".env": "KEY=1", "dev.db": "rows"})
    project.shell("git add .; git commit -qm ignore")
    with talk.turn():
        talk.bash("git clean -fdx")
    assert project.files() == {".env": "deleted unsaved", "dev.db": "deleted unsaved"}
    assert run(project, "restore", "1")[0] == 1


@pytest.mark.parametrize(
    "distort", [lambda ns: ns - ns % 10**9, lambda ns: ns - 2 * 10**9, lambda ns: ns + 2 * 10**9]
)
def test_a_disk_with_another_clock_changes_no_author(talk, project, monkeypatch, distort):
    def change_time(path):
        moment = model.change_time(path)
        return distort(abs(moment)) * (1 if moment > 0 else -1)

    for module in (authorship, observer):
        monkeypatch.setattr(module, "change_time", change_time)
        monkeypatch.setattr(module, "has_own_clock", lambda root: False)
    with talk.turn():
        talk.read("b.txt")
        talk.edit("a.txt", "old", "new")
        talk.bash("./script.sh", runs="echo new > b.txt; rm c.txt")
    assert set(authors(project).values()) == {"claude"}
    assert not talk.prompt().context


def test_a_formatters_rewrite_goes_with_the_edit(talk, project):
    with talk.turn():
        talk.edit("a.txt", "old", "new", then=lambda: project.shell("sed -i s/new/NEW/ a.txt"))
    assert len(project.history.turn(1).steps) == 1
    project.restore(1, step=1)
    assert text(project, "a.txt") == "old a.txt\n"


@pytest.mark.parametrize("command", ["sed -i s/old/new/ b.txt", "./script.sh"])
def test_another_conversations_work_during_a_command_stays(talk, project, command):
    other = Talk(project, "two")

    def work():
        with other.turn():
            other.bash(command, runs="sed -i s/old/new/ b.txt")

    with talk.turn():
        talk.edit("a.txt", "old", "new")
        talk.bash("make test", runs=":", meanwhile=work)
    project.restore(1)
    assert (text(project, "a.txt"), text(project, "b.txt")) == ("old a.txt\n", "new b.txt\n")


@pytest.fixture
def team(repository):
    """Pushes a script's changes, for the project to pull."""
    repository.write({"long.txt": LONG})
    repository.shell(
        "git add .; git commit -qm long; git clone -q . ../team; git remote add origin ../team;"
        " git fetch -q; git branch -qu origin/$(git branch --show-current)"
    )
    return lambda script: repository.shell(f"cd ../team; {script}; git add .; git commit -qm team")


def test_a_pull_stays_and_the_restore_says_that_head_moved(talk, project, team):
    team("mkdir lib; echo theirs > lib/new.txt; echo theirs > b.txt; rm c.txt")
    with talk.turn():
        talk.bash("git pull -q")
        talk.edit("a.txt", "old", "new")
    assert authors(project) == {
        "a.txt": "claude",
        **dict.fromkeys(("b.txt", "c.txt", "lib/new.txt"), "git"),
    }
    done = project.turns_command("restore", "1")
    assert done.returncode == 0 and b"HEAD moved from " in done.stdout
    assert project.shell("git status --porcelain") == b""


@pytest.mark.parametrize("line_ends", ["false", "true"])
@pytest.mark.parametrize(
    "command",
    [
        "git pull -q && {edit}",
        "{edit} && git pull -q --rebase --autostash",
        "{edit} && git commit -qam mine && git pull -q --rebase",
        "{edit} && git commit -qam mine && git pull -q --no-rebase --no-edit",
    ],
)
def test_the_teams_lines_stay_in_a_file_that_the_same_command_edits(
    talk, project, team, command, line_ends
):
    project.shell(f"git config core.autocrlf {line_ends}; rm long.txt; git checkout -q long.txt")
    team("sed -i 's/line 40/theirs/' long.txt")
    with talk.turn():
        talk.bash(command.format(edit="sed -i 's/line 10/Claude/' long.txt"))
    assert run(project, "restore", "1")[0] == 0
    assert text(project, "long.txt") == LONG.replace("line 40", "theirs")


@pytest.fixture
def conflict(project, team):
    team("sed -i 's/line 40/theirs/' long.txt; echo theirs | tee b.txt > new.txt")
    project.shell("sed -i 's/line 40/mine/' long.txt; git commit -qam mine")


@pytest.mark.parametrize("pull", ["git pull --no-rebase", "git pull --rebase"])
@pytest.mark.parametrize("is_resolved", [False, True])
def test_a_pull_that_stops_at_a_conflict_keeps_both_sides(
    talk, project, conflict, pull, is_resolved
):
    with talk.turn():
        talk.bash(pull)
        talk.edit("a.txt", "old", "new")
        if is_resolved:
            talk.bash("sed -i '/^[<=>]/d' long.txt")
            verb = "rebase" if "--rebase" in pull else "merge"
            talk.bash(f"git add -A && GIT_EDITOR=: git {verb} --continue")
    status, report = run(project, "restore", "1")
    assert (status, report["left_unsure"]) == (1, ["long.txt"])
    assert text(project, "a.txt") == "old a.txt\n"
    assert text(project, "b.txt") == text(project, "new.txt") == "theirs\n"
    assert {"mine", "theirs"} <= set(text(project, "long.txt").split())


@pytest.mark.parametrize(("option", "verb"), [("--no-rebase", "merge"), ("--rebase", "rebase")])
def test_a_pull_that_is_aborted_leaves_nothing_to_undo(talk, project, conflict, option, verb):
    with talk.turn():
        talk.bash(f"git pull {option}")
        talk.bash(f"git {verb} --abort")
    status, report = run(project, "restore", "1")
    assert (status, report["changes"], report["head_moved"]) == (0, [], None)


@pytest.mark.parametrize("option", ["--soft", "--mixed"])
def test_a_reset_that_keeps_the_files_costs_them_no_line(talk, project, option):
    project.shell("echo mine | tee -a a.txt > new.txt; git add .; git commit -qm mine")
    with talk.turn():
        talk.bash(f"git reset -q {option} HEAD~ && sed -i 1iClaude a.txt new.txt")
    assert run(project, "restore", "1")[0] == 1
    assert run(project, "restore", "1", "--all")[0] == 0
    assert (text(project, "a.txt"), text(project, "new.txt")) == ("old a.txt\nmine\n", "mine\n")


@pytest.mark.parametrize("earlier", [":", "echo older > c.txt; git stash -q"])
def test_a_stash_that_the_turn_made_and_popped_holds_nothing_back(talk, project, earlier):
    project.shell(f"{earlier}; echo mine >> b.txt")
    with talk.turn():
        talk.edit("a.txt", "old", "new")
        talk.bash("git stash")
        talk.bash("git stash pop")
    assert run(project, "restore", "1", "--step", "3")[0] == 1
    assert run(project, "restore", "1")[0] == 0
    assert (text(project, "a.txt"), text(project, "b.txt")) == ("old a.txt\n", "old b.txt\nmine\n")


def test_what_the_turn_committed_or_discarded_is_its_own(talk, project):
    project.write({"b.txt": "mine\n"})
    with talk.turn():
        talk.bash("./script.sh", runs="echo new > a.txt; git commit -qm new a.txt")
        talk.bash("git checkout -- .")
    project.restore(1)
    assert (text(project, "a.txt"), text(project, "b.txt")) == ("old a.txt\n", "mine\n")


def test_a_submodule_that_the_turn_checked_out_stays(talk, project):
    allow = "git -c protocol.file.allow=always"
    project.shell(f"git clone -q . ../lib; {allow} submodule add -q ../lib; git commit -qm lib")
    project.shell("git submodule deinit -q lib; rm -rf .git/modules")
    with talk.turn():
        talk.bash(f"{allow} submodule update -q --init")
        talk.edit("a.txt", "old", "new")
    assert run(project, "restore", "1")[0] == 0
    assert text(project, "lib/a.txt") == text(project, "a.txt") == "old a.txt\n"


def test_what_the_turn_staged_is_unstaged_and_what_the_user_staged_stays(talk, project):
    project.shell("echo staged > b.txt; echo staged > c.txt; git add .; echo mine > draft")
    with talk.turn():
        talk.bash("git mv a.txt moved.txt")
        talk.edit("c.txt", "staged", "edited")
        talk.bash("git add -A")
    after = project.shell("git status --porcelain")
    undo = project.restore(1)
    assert project.shell("git status --porcelain") == b"M  b.txt\nM  c.txt\n?? draft\n"
    assert project.shell("git show :c.txt") == b"staged\n"
    project.restore(undo)
    assert project.shell("git status --porcelain") == after


def test_claude_hears_once_what_was_undone(talk, project):
    with talk.turn("four files"):
        talk.edit("a.txt", "old", "new")
        talk.bash("rm b.txt c.txt; touch d.txt")
    project.restore(1)
    with talk.turn() as answer:
        assert answer.context.startswith('The user undid your work on "four files".')
        assert answer.context.endswith("\n- a.txt\n- b.txt\n- c.txt\n- d.txt (removed)")
    assert not talk.prompt().context


def test_a_merge_takes_back_only_claudes_lines(talk, project):
    project.write({"long.txt": LONG, "both.txt": LONG})
    with talk.turn():
        talk.bash("sed -i 's/^line 1$/Claude/' long.txt both.txt")
    project.shell("sed -i 's/line 50/mine/' long.txt; sed -i s/Claude/mine/ both.txt")
    assert run(project, "restore", "1")[1]["changes"] == []
    status, report = run(project, "restore", "1", "--merge")
    assert status == 1 and "line 1 " in report["refusals"][0]["reason"]
    assert text(project, "long.txt") == LONG.replace("line 50", "mine")
    assert text(project, "both.txt") == LONG.replace("line 1\n", "mine\n")


def test_a_file_keeps_its_author_when_its_step_is_no_longer_held(talk, project):
    project.write({".gitignore": "*.log\n"})
    with talk.turn():
        talk.bash("sh make.sh", runs="echo 1 > early.log")
    project.write({"mine.log": "mine\n"})
    with talk.turn():
        for number in range(4):
            talk.bash(f"echo {number} > late.log")
    with project.records() as records:
        whole, short = (authorship.Authors(records, ["one"], latest=count) for count in (0, 2))
    for authors in (whole, short):
        found = [authors.of(f"{name}.log") for name in ("early", "mine", "late")]
        assert found == ["claude", "outside", "claude"]


def test_a_redo_gives_the_files_their_authors_back(talk, project):
    with talk.turn():
        talk.edit("a.txt", "old", "new")
    project.restore(project.restore(1))
    with project.records() as records:
        assert authorship.Authors(records, ["one"]).of("a.txt") == "claude"
    assert run(project, "blame", "a.txt")[1]["lines"][0]["turn"] == 1


def test_a_protected_path_is_denied_or_reported(talk, project):
    project.write({".cltree/config.toml": '[guard]\nprotected = ["/b.txt"]\n'})
    with talk.turn():
        talk.announce("Bash", command="sed -i s/old/new/ b.txt")
        assert talk.verdict.refusal
        answer = talk.bash("./script.sh", runs="sed -i s/old/new/ a.txt b.txt")
        assert "b.txt" in answer.context and "a.txt" not in answer.context
        assert "b.txt. To undo that: cltree turns restore 1 --step 1" in answer.warnings[0]
        assert not talk.bash("./script.sh", runs="touch other").context


def test_steps_are_listed_shown_and_undone_one_by_one(talk, project):
    project.write({"long.txt": LONG})
    token = "ghp_" + "a1B2" * 9
    with talk.turn("three steps"):
        talk.edit("long.txt", "line 10", "first")
        talk.bash(f"sed -i 's/line 20/second/' long.txt; echo {token}; exit 3")
        project.shell("sed -i 's/line 30/mine/' long.txt")
        talk.edit("long.txt", "line 40", "third")
    steps = run(project, "list")[1]["turns"][0]["steps"]
    assert [(s["number"], s["tool"], s["status"]) for s in steps] == [
        (1, "Edit", None),
        (2, "Bash", 3),
        (3, "Edit", None),
    ]
    assert token not in steps[1]["summary"]
    patch = run(project, "diff", "1", "--step", "2")[1]["patch"]
    assert "+second" in patch and "first" not in patch
    lines = run(project, "blame", "long.txt")[1]["lines"]
    written = [(e["number"], e["author"], e["turn"], e["step"]) for e in lines[9::10]]
    assert written == [
        (10, "claude", 1, 1),
        (20, "claude", 1, 2),
        (30, "outside", None, None),
        (40, "claude", 1, 3),
        (50, "outside", None, None),
    ]
    assert run(project, "restore", "1", "--step", "2")[0] == 0
    assert text(project, "long.txt").split("\n")[9:40:10] == ["first", "line 20", "mine", "third"]
    assert b"has no step 4" in project.turns_command("diff", "1", "--step", "4").stderr


def test_going_back_to_before_a_step_crosses_later_turns(talk, project):
    with talk.turn():
        talk.edit("a.txt", "old", "kept")
        talk.edit("b.txt", "old", "new")
    project.write({"mine": "mine"})
    with talk.turn():
        talk.edit("b.txt", "new", "newer")
        talk.bash("rm c.txt")
    project.restore(1, step=2, onward=True)
    files = [text(project, name) for name in ("a.txt", "b.txt", "c.txt", "mine")]
    assert files == ["kept a.txt\n", "old b.txt\n", "old c.txt\n", "mine"]


def test_going_back_leaves_the_work_of_another_claude(talk, project):
    cleared, other = Talk(project, "cleared"), Talk(project, "other")
    for who, name in ((talk, "a.txt"), (cleared, "b.txt"), (other, "c.txt")):
        with who.turn():
            who.edit(name, "old", "new")
    with other.turn():
        other.bash("touch undone")
    project.restore(4)
    with open_records(project.checkout, writes=True) as records:
        for number in (3, 4):
            records.update(number, process=2**30)  # No real process has this id.
    plan = project.history.plan_restore(1, onward=True)
    assert (list(dict(plan.changes)), plan.left) == (["a.txt", "b.txt"], (("c.txt", "unsure"),))
    assert set(plan.conversations) == {"one", "cleared"}
    plan = project.history.plan_restore(1, onward=True, unsure=True)
    assert list(dict(plan.changes)) == ["a.txt", "b.txt", "c.txt"]
    assert "your work" not in plan.notice


def test_the_question_says_when_a_named_file_is_not_claudes_work(talk, project):
    with talk.turn():
        project.write({"a.txt": "mine"})
        talk.edit("b.txt", "old", "new")
    lines = _lines(project.history.plan_restore(1, ["a.txt", "b.txt"]))
    shown = ["".join(words for words, _ in line) for line in lines]
    assert shown == ["restore a.txt: an outside change", "restore b.txt"]


@pytest.mark.parametrize("task", ["./watch.sh", "black . && sleep 600"])
def test_a_restore_is_not_the_work_of_a_task_that_runs_meanwhile(talk, project, task):
    running = {"background_tasks": [{"id": "task"}]}
    with talk.turn():
        talk.bash("echo new > a.py; rm b.txt")
    with talk.turn(**running):
        talk.start_task(task)
    project.restore(1)
    status, report = run(project, "restore", "2")
    assert (status, report["changes"], authors(project, 2)) == (0, [], {})


def test_a_save_during_tests_between_a_stash_and_its_pop_is_unsure(talk, project):
    with talk.turn():
        command = "sed -i s/old/new/ a.txt; git stash -q; make test; git stash pop -q"
        talk.bash(command, runs=command.replace("make test", "echo mine > b.txt"), seconds=6)
    assert authors(project) == {"a.txt": "claude", "b.txt": "unsure"}


def staged(project):
    return project.shell("git diff --cached --name-only").decode().split()


@pytest.mark.parametrize("seconds", [1, 6])
def test_what_a_script_staged_is_unstaged(talk, project, seconds):
    project.shell("echo mine > c.txt; git add c.txt")
    with talk.turn():
        talk.edit("a.txt", "old", "new")
        talk.bash("./release.sh", runs="git add a.txt", seconds=seconds)
    project.restore(1)
    assert staged(project) == ["c.txt"]


@pytest.mark.parametrize(
    ("command", "more"), [("make test", "--all"), ("git checkout -b new && make test", "c.txt")]
)
def test_what_is_staged_during_a_long_command_is_unsure(talk, project, command, more):
    project.write({"c.txt": "mine"})
    with talk.turn():
        talk.edit("a.txt", "old", "new")
        talk.bash(command, runs="git add c.txt", seconds=6)
    status, report = run(project, "restore", "1")
    assert (status, report["left_unsure"], staged(project)) == (1, ["c.txt"], ["c.txt"])
    assert (run(project, "restore", "1", more)[0], staged(project)) == (0, [])
    assert text(project, "c.txt") == "mine"


def test_a_merge_that_a_script_began_keeps_its_index(talk, project):
    project.shell(
        "git checkout -qb up; echo theirs >> a.txt; git commit -qam up; git checkout -q -"
    )
    with talk.turn():
        talk.bash("./sync.sh", runs="git merge --no-commit --no-ff up")
        talk.edit("a.txt", "old", "new")
    project.restore(1)
    assert project.shell("git show :a.txt") == b"old a.txt\ntheirs\n"


def test_what_a_sparse_checkout_brings_or_takes_is_gits(talk, project):
    project.write({"one/x": "x", "two/y": "y"})
    project.shell("git add .; git commit -qm more; git sparse-checkout set one")
    with talk.turn():
        talk.bash("git sparse-checkout set two; echo z > z; git add z; git commit -qm z; rm a.txt")
    assert authors(project) == {"one/x": "git", "two/y": "git", "z": "claude", "a.txt": "claude"}
    assert run(project, "restore", "1")[0] == 0
    assert [text(project, name) for name in ("one/x", "two/y", "z")] == [None, "y", None]


def test_an_edit_to_what_a_sparse_checkout_has_just_brought_is_claudes(talk, project):
    project.write({"one/x": "x", "two/y": "y"})
    project.shell("git add .; git commit -qm more; git sparse-checkout set one")
    with talk.turn():
        talk.bash("git sparse-checkout disable; echo edited > two/y")
    assert (run(project, "restore", "1")[0], text(project, "two/y")) == (0, "y")


def test_what_lfs_fills_in_is_gits(talk, project):
    need_program("git-lfs")
    project.write({"small.bin": "content", "large.bin": "x" * 11_000_000, "edited.bin": "other"})
    project.shell("git lfs install; git lfs track '*.bin'; git add .; git commit -qm large")
    project.shell("rm *.bin; GIT_LFS_SKIP_SMUDGE=1 git checkout .")
    with talk.turn():
        talk.bash("./fetch.sh", runs="git lfs checkout; echo new > edited.bin")
    assert authors(project) == {"small.bin": "git", "large.bin": "git", "edited.bin": "claude"}
