"""An exception anywhere is logged and shown, and the pane keeps running."""

import sys

import pytest

from tests.e2e.app import CTRL_Q, F2

INJECT = """
import sys, pydoc
from cltree import cli
def fail(*_, **__): raise RuntimeError("injected")
setattr(pydoc.locate({owner!r}), {name!r}, fail)
sys.exit(cli.main())
"""
FAULTS = {
    "tree key": ("cltree.app.tree.controller.TreeController.move", "j"),
    "tree drawing": ("cltree_widgets.file_tree.FileTree.render_lines", ""),
    "tree focus": ("cltree.app.tree.controller.TreeController._follow_focus", ""),
    "watcher": ("cltree.workspace.tree.client.IndexClient._apply", ""),
    "viewer": ("cltree.app.review.viewer.ViewerController.preview", "Gp"),
    "ledger": ("cltree.claude.ledger.read_state.ReadStateReader.read", ""),
    "hub": ("cltree.hub.api.standing", ""),
}


@pytest.mark.parametrize(("target", "keys"), FAULTS.values(), ids=FAULTS)
def test_the_pane_outlives_a_fault(start, recorder, home, target, keys):
    owner, _, name = target.rpartition(".")
    script = INJECT.format(owner=owner, name=name)
    app = start("-c", script, "--hooks", "--command", recorder.command, program=sys.executable)
    app.wait_for_status("F2")
    app.send(F2 + keys if keys else "")
    app.wait_for_status("RuntimeError: injected")
    assert "injected" in (home / ".local/state/cltree/cltree.log").read_text()
    app.send((F2 if keys else F2 * 2) + "still here")
    recorder.expect(app, b"still here")
    recorder.print("and seen")
    app.wait_for("and seen")
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
