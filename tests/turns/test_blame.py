"""Changes that look like Claude's, and that a restore must leave alone."""

import os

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


def test_a_file_that_the_user_also_changed_is_an_outside_change(project):
    conversation = talk(project)
    with conversation.turn("go"):
        project.shell("echo mine >> a.txt")
        edit(conversation, project, "a.txt")
        edit(conversation, project, "b.txt")
    assert project.files() == {"a.txt": "modified outside", "b.txt": "modified"}


def test_another_conversations_edit_during_a_command_is_an_outside_change(project):
    conversation = talk(project)
    with conversation.turn("go"), conversation.bash():
        edit(talk(project, "two"), project, "a.txt")
    assert project.files() == {"a.txt": "modified outside"}


def test_work_after_claude_died_in_a_command_is_not_put_down_to_it(project, monkeypatch):
    from cltree.turns import command, recorder

    conversation = talk(project)
    conversation.send("UserPromptSubmit", prompt="go")
    conversation.send("PreToolUse", tool_name="Bash", tool_input={})
    project.write({"mine.txt": "later"})
    monkeypatch.setattr(recorder, "is_alive", lambda _: False)
    command.main(["restore", "1", "-p", str(project.root)])
    assert project.files() == {"mine.txt": "created outside"}
    assert not project.history.turns()[0].is_complete
