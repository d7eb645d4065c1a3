"""The kernel's own refusals, in a user namespace that has limits of its own."""

import subprocess
import sys

import pytest

from tests.needs import CHECKOUT, missing, need_program
from tests.workspace.tree.projects import write

WATCH_WITH_A_LIMIT = """
import pathlib, sys, time
from cltree.workspace.tree.live import LiveIndex
from tests.workspace.tree.projects import expect, files, write

root, limit, value = pathlib.Path(sys.argv[1]), *sys.argv[2:]
pathlib.Path("/proc/sys/user", limit).write_text(value)
live = LiveIndex(str(root), time.time_ns())
for _ in range(100):
    live.step()
assert live.is_indexed, "it starts over and over"
write(root, "a/new", "b/c/new")
expect(live, files, {"a/old", "a/new", "b/c/new"})
expect(live, lambda live: bool(live.idle_seconds), True)
print(live.limitation)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
@pytest.mark.parametrize("limit", ["max_inotify_instances", "max_inotify_watches"])
@pytest.mark.parametrize("value", ["0", "1"])
def test_it_polls_and_says_so(tmp_path, limit, value):
    unshare = [need_program("unshare"), "-Ur"]
    if subprocess.run([*unshare, "true"]).returncode:
        missing("user namespaces are not allowed")
    write(tmp_path, "a/old")
    command = [*unshare, sys.executable, "-c", WATCH_WITH_A_LIMIT, tmp_path, limit, value]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("watch limit reached: polling\n", "")
