"""Two real conversations under the real supervisor, whose work passes alone and not together."""

import json
import subprocess
import sys

import pytest

from tests.e2e.app import CLTREE, CTRL_Q, ENTER, ESCAPE, F2, IN_PANE
from tests.e2e.test_background import say, turns
from tests.real_claude import SharedClaude


@pytest.fixture
def claude(tmp_path_factory):
    return SharedClaude(tmp_path_factory.mktemp("claude"))


def bash(command):
    return {"tools": [{"name": "Bash", "input": {"command": command}}]}


def commit(name, text):
    return bash(f"printf '{text}' > {name} && git add {name} && git commit -qm 'Write {name}'")


def test_a_collision_is_told_and_the_broken_merge_does_not_land(
    start, claude, project, settings_file
):
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=project, text=True)

    def open_app():
        nsenter, *flags = claude.prefix
        app = start(*flags, CLTREE, program=nsenter, env=claude.env, columns=160, rows=40)
        app.wait_for_status("Claude: idle")
        return app

    def open_list(name=""):
        app.focus_tree()
        app.send("T")
        app.wait_for_pane("Conversations")
        if name:
            app.wait_for_pane(f"worktree-{name}")
            heads = [line for line in app.pane().split("\n") if line[:2] == "│ " != line[1:3]]
            names = [line.split()[1] for line in heads if line[2] != " "]
            app.send("g" + "j" * names.index(name))

    def show(name):
        app.send(ENTER)
        app.wait_for(f"{name} · worktree-{name}")
        app.wait_for_pane(f" {name} ─")
        app.wait_for_status(IN_PANE)

    def land(name):
        open_list(name)
        app.send("L")
        app.agree(f"Land {name} on main?")

    (project / "api.py").write_text("def price(item):\n    return 1\n")
    git("add", "."), git("commit", "-qm", "Add the API")
    check = f"test ! -f caller.py || {sys.executable} -B caller.py"
    arguments = 'args = ["--permission-mode", "default"]'
    settings_file.write_text(f'{arguments}\n[projects."{project}"]\ncheck = "{check}"\n')
    files = {
        ".claude/settings.json": '{"permissions": {"allow": ["Bash"]}}',
        ".gitconfig": "[user]\nname = cltree tests\nemail = tests@cltree.invalid\n",
    }
    for name, text in files.items():
        (claude.home / name).parent.mkdir(parents=True, exist_ok=True)
        (claude.home / name).write_text(text)
    replies = [
        *(bash("cat api.py"), commit("caller.py", "import api\\napi.price(1)\\n"), "Called."),
        *(commit("api.py", "def price(item, tax):\\n    return 1\\n"), "Changed."),
        *("Noted.", commit("caller.py", "import api\\napi.price(1, 0)\\n"), "Fixed."),
    ]
    with claude.serve(replies, project):
        app = open_app()
        for name, reply in (("caller", "Called."), ("signature", "Changed.")):
            open_list()
            app.send(f"+{name}")
            show(name)
            say(app, f"do the {name}", reply)
        open_list("caller")
        app.wait_until(lambda: any("‼" in e and "api.py" in e for e in app.pane().split("\n")))
        show("caller")
        app.wait_for_status("1 unreviewed")
        say(app, "anything new", "Noted.")
        told = json.dumps(json.loads(claude.turns()[-1])[-2:])
        assert "api.py" in told and "signature" in told

        app.focus_tree()
        app.send("R")
        app.wait_for("api.price(1)")
        app.send("A")
        app.wait_until(lambda: "unreviewed" not in app.status())
        app.send(CTRL_Q)
        app.wait_for_exit()
        assert '"caller"' in app.text() and '"signature"' in app.text()

        app = open_app()
        app.wait_for_status("in the background")
        open_list("signature")
        app.wait_until(lambda: app.pane().count("1 hunk to review") == 1)
        show("signature")
        app.wait_for_status("1 unreviewed")
        assert turns(project / ".claude/worktrees/caller")["do the caller"] == ["caller.py"]

        land("signature")
        app.wait_for("anded")
        assert "tax" in (project / "api.py").read_text()
        app.send(ESCAPE + F2)
        before = git("rev-parse", "HEAD"), git("status", "-s")
        land("caller")
        app.agree("caller did not land. Insert the cause?")
        app.wait_for_pane(" caller ─")
        app.wait_until(lambda: "Pasted text" in app.pane() or "TypeError" in app.pane())
        assert (git("rev-parse", "HEAD"), git("status", "-s")) == before
        say(app, "fix it", "Fixed.")
        assert "missing 1 required positional argument" in claude.turns()[-1]
        land("caller")
        app.wait_until((project / "caller.py").exists)
