"""Uses every command that has `--json` on a real project, so that its lists are not empty."""

import json
import subprocess

from tests.compatibility.surface import report
from tests.hub.team import CLTREE, Clone
from tests.turns.project import Project


def reports(user):
    """Each command's name and its report. The working folder is the user's clone."""

    def run(command, *arguments, **options):
        return command, report(*command.split(), *arguments, **options)

    # Away from the terminal that runs the tests, which it would question.
    doctor = subprocess.run(
        [CLTREE, "doctor", "--json"], input=b"", capture_output=True, start_new_session=True
    )
    yield "doctor", json.loads(doctor.stdout)
    yield run("ls")
    yield run("read", "a.txt")
    yield run("edit", "a.txt", "--old", "a", "--new", "edited")
    yield run("write", "new.txt", stdin="new\n")

    user.commit({})
    yield run("hub sync", "--snapshot")
    commit = [CLTREE, "hub", "commit", "--json", "--snapshot", "--allow-empty", "-m", "More"]
    yield "hub commit", json.loads(subprocess.check_output(commit))
    yield run("hub status")
    yield run("hub path")
    Clone(report("hub", "path")["hub_path"]).commit({"hub.txt": "made in the hub\n"})
    yield run("hub pull")
    yield run("hub remove", "--force")

    Project(user.root).run_turn("echo turn >> a.txt; echo turn >> b.txt")
    user.write({"b.txt": "changed since\n"})
    yield run("turns list")
    yield run("turns diff")
    yield run("turns restore", "1", status=1)

    yield run("context init", "--yes", "--allow-exec-adapters")
    yield run("context handoff", "--note", "Next: test it.")
    yield run("context benchmark report")
    yield run("context benchmark prompt-gate")
    yield run("context promote", "a.txt", "--fragment", "team")
    (user.root / "AGENTS.md").unlink()
    yield run("context status")
    yield run("context update")
    yield run("context doctor", status=1)
