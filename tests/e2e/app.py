"""cltree as its user sees it: a pane, a tree and a status line on the host's screen."""

import re
import subprocess
import sysconfig
import time
from pathlib import Path

from wcwidth import wcswidth

from cltree.app.keyboard import READING_SECONDS
from tests.e2e.host import Host

CLTREE = Path(sysconfig.get_path("scripts")) / "cltree"
F1, F2, CTRL_C, CTRL_Q, ENTER, ESCAPE = "\x1bOP", "\x1bOQ", "\x03", "\x11", "\r", "\x1b"
IN_PANE, IN_TREE = "F1 help · F2 tree · ^Q quit", "F2 pane"
TOP_LEFT_CORNER = re.compile("[╭┌┏╔]")


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~".encode()


class App(Host):
    def __init__(self, argv, *, cwd, **options):
        super().__init__(argv, cwd=cwd, **options)
        self._folder = cwd

    def status(self):
        return self.lines()[-1]

    def tree_column(self):
        """Where the tree's box starts, or the window's width while it is hidden."""
        top = self.lines()[0]
        corners = list(TOP_LEFT_CORNER.finditer(top))
        return wcswidth(top[: corners[-1].start()]) if corners else self.columns

    def pane(self):
        edge = self.tree_column()
        return "\n".join(_split(line, edge)[0].rstrip() for line in self.lines()[:-1])

    def panel(self):
        edge = self.tree_column()
        return [_split(line, edge)[1] for line in self.lines()[:-1]]

    def tree_top(self):
        return _tree_top(self.panel())

    def tree(self):
        """From one look at the screen, as the list above the tree may come meanwhile."""
        panel = self.panel()
        return panel[_tree_top(panel) :]

    def above_tree(self):
        panel = self.panel()
        return "\n".join(panel[: _tree_top(panel)])

    def wait_for_panel(self, text):
        __tracebackhide__ = True
        self.wait_until(lambda: text in self.above_tree(), f"{text!r} above the tree")

    def tree_row(self, name):
        """The text of the row that shows a name, or nothing."""
        return next((line for line in self.tree()[1:] if name in line), "")

    def wait_for_status(self, text):
        __tracebackhide__ = True
        self.wait_until(lambda: text in self.status(), f"{text!r} in the status line")

    def wait_for_pane(self, text):
        __tracebackhide__ = True
        self.wait_until(lambda: text in self.pane(), f"{text!r} in the pane")

    def wait_for_row(self, name):
        """Wait for a name in the tree, and return its position."""
        __tracebackhide__ = True

        def position():
            for row, line in enumerate(self.tree()):
                if row and name in line:
                    column = self.tree_column() + wcswidth(line[: line.index(name)])
                    return column, self.tree_top() + row
            return None

        return self.wait_until(position, f"{name!r} in the tree")

    def click_row(self, name):
        """The list of changed files comes after the tree's rows, and pushes them down."""
        __tracebackhide__ = True
        self.wait_for_row(name)
        status = ["git", "--no-optional-locks", "status", "--porcelain", "-uall"]
        count = subprocess.run(status, cwd=self._folder, capture_output=True).stdout.count(b"\n")
        if count:
            heading = re.compile(rf"─ {count} (changed|file)")
            self.wait_until(lambda: heading.search(self.above_tree()), f"{count} changed files")
        self.click(*self.wait_for_row(name))

    def agree(self, question):
        """Read a question, which takes a person some time, and say yes."""
        __tracebackhide__ = True
        self.wait_for_status(question)
        time.sleep(READING_SECONDS)
        self.send("y")

    def focus_tree(self):
        self.wait_for_status(IN_PANE)
        self.send(F2)
        self.wait_for_status(IN_TREE)

    def move_to(self, name):
        """Focus the tree and put its cursor on a visible row, by the keyboard."""
        rows = self.wait_until(
            lambda: [row for row, line in enumerate(self.tree()[1:]) if name in line],
            f"{name!r} in the tree",
        )
        self.focus_tree()
        self.send("g" + "j" * rows[0])


def _tree_top(panel):
    """The row of the tree's own title, which is the panel's last."""
    return max(
        (row for row, line in enumerate(panel) if line.startswith(("╭─ ", "├─ "))), default=0
    )


def _split(line, column):
    index = next((i for i in range(len(line)) if wcswidth(line[: i + 1]) > column), len(line))
    return line[:index], line[index:]
