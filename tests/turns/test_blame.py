"""Changes that look like Claude's, and that a restore must leave alone."""

import os

from cltree.turns import command
from cltree.turns.recording import recorder
from tests.hook_events import Conversation


def talk(project, name="one"):
    environment = os.environ | {"CLTREE_PROJECT": str(project.root), "CLTREE_RUN": name}
    return Conversation(project.root, environment, name)


def edit(conversation, project, name):
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / name)}}
    conversation.send("PreToolUse", **call)
    project.shell(f"echo edit >> {name}")
    conversation.send("PostToolUse", **call)


def test_the_only_copy_of_a_moved_unsaved_file_stays(project):
    project.write({".gitignore": "data/\n", "data/x.csv": "only", ".env": "KEY=1"})
    project.shell("touch -t 202001010000 data/x.csv .env a.txt")
    number = project.run_turn("mv data kept; mv .env plain; mv a.txt moved; echo new > new")
    project.restore(number)
    names = {str(path.relative_to(project.root)) for path in project.root.rglob("*")}
    assert {"kept/x.csv", "plain", "a.txt"} <= names and not {"moved", "new"} & names


def test_what_the_user_wrote_before_an_edit_stays(project):
    conversation = talk(project)
    with conversation.turn("go"):
        project.shell("echo mine >> a.txt")
        edit(conversation, project, "a.txt")
        edit(conversation, project, "b.txt")
    project.restore(1)
    assert project.shell("cat a.txt b.txt") == b"old a.txt\nmine\nold b.txt\n"


def test_another_conversations_edit_during_a_command_is_an_outside_change(project):
    conversation = talk(project)
    with conversation.turn("go"), conversation.bash():
        edit(talk(project, "two"), project, "a.txt")
    assert project.files() == {"a.txt": "modified outside"}


def test_work_after_claude_died_in_a_command_is_not_put_down_to_it(project, monkeypatch):
    conversation = talk(project)
    conversation.send("UserPromptSubmit", prompt="go")
    conversation.send("PreToolUse", tool_name="Bash", tool_input={})
    project.write({"mine.txt": "later"})
    monkeypatch.setattr(recorder, "is_alive", lambda _: False)
    assert command.main(["restore", "1", "-p", str(project.root)]) == 1
    assert (project.root / "mine.txt").read_text() == "later"
    assert not project.history.turns()[0].is_complete
