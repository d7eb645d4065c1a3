import contextlib
import subprocess

import psutil
import pytest

from tests.e2e.app import CLTREE, IN_PANE, App
from tests.e2e.recorder import READY, Recorder
from tests.hook_events import Conversation

FILES = {
    "1.txt": "text of the numbered file\n",
    "my file.txt": "text of the spaced file\n",
    "notes.md": "first draft\n",
    "src/a.py": "text of the root's module\n",
    "sub dir/src/a.py": "text of the namesake\n",
}


@pytest.fixture
def project(tmp_path):
    """A git repository with FILES committed."""
    root = tmp_path / "project"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    return root


@pytest.fixture
def start(project):
    """Start the installed cltree in the project. Whatever still runs is ended afterwards."""
    with contextlib.ExitStack() as hosts:

        def start(*arguments, program=CLTREE, cwd=project, **options):
            app = App([program, *arguments], cwd=cwd, **options)
            hosts.callback(app.close)
            return app

        yield start


@pytest.fixture
def recorder(tmp_path_factory):
    return Recorder(tmp_path_factory.mktemp("recorder"))


@pytest.fixture
def start_recording(start, recorder):
    """Start cltree on the recorder, and wait until both are ready for keys."""

    def start_recording(*arguments, **options):
        app = start("--command", recorder.command, *arguments, **options)
        app.wait_for(READY)
        app.wait_for_status(IN_PANE)
        return app

    return start_recording


@pytest.fixture
def conversation(app, recorder, project):
    """Hook events for the test's own `app`, as its child would send them."""
    conversation = Conversation(project, psutil.Process(recorder.pid()).environ())
    conversation.send("SessionStart", source="startup")
    return conversation
