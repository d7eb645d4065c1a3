"""A restless user, on a project that never stands still."""

import contextlib
import random
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.app import CTRL_Q, ENTER, F1, F2, IN_TREE
from tests.e2e.journeys import send_prompt

CHURN_FOLDERS, CHURN_FILES, CHURN_SECONDS = 8, 10, 0.2
WRITTEN_FILES = 3
KEYS_A_TURN = 8
IN_PANE = "F2 tree"  # A full status line has no room for the other hints.
LEFT = "\x1b[D"
DOWN = "\x1b[B"  # Between gestures, or they would be taken for a sentence.
# No key here sends text to Claude, restores a file or starts a program. Ctrl+C closes a search.
GESTURES = [*"jjkkgGlh .imrfpdnNt}{q", "/file\x03", "\x1b[5~", "\x1b[6~", F1 + "q"]
GESTURES += [f"<{DOWN}>", f">{DOWN}<"]  # In pairs, or the tree's width would drift.
# Closing the scrollback gives Claude the keyboard, so this one finds its own way back to the tree.
GESTURES.append(f"{F2}{F2}[kq{F2}")


def written(name, turn):
    """The names come round again: a project that grows would hide a leak."""
    return f"{name}/{turn % WRITTEN_FILES}.txt"


def reply(folder, name, turn):
    """A turn writes a file and then answers, so it runs the prompt, tool and stop hooks."""
    write = {"file_path": f"{folder}/{written(name, turn)}", "content": f"{name} wrote {turn}.\n"}
    return [{"tools": [{"name": "Write", "input": write}]}, f"Finished {name} {turn}."]


def replies(name, turns):
    return [each for turn in range(1, turns + 1) for each in reply("{cwd}", name, turn)]


def focus_tree(app):
    app.wait_for_status(IN_PANE)
    app.send(F2)
    app.wait_for_status(IN_TREE)


def play_turn(app, chance, project, name, turn):
    send_prompt(app, f"do {name} {turn}!")
    focus_tree(app)
    app.resize(chance.randint(130, 200), chance.randint(24, 60))
    app.send(DOWN.join(chance.choices(GESTURES, k=KEYS_A_TURN)))
    app.send(F2)
    app.wait_for_status(IN_PANE)
    app.wait_for_pane(f"Finished {name} {turn}.")
    app.wait_for_status("Claude: done")
    assert (project / written(name, turn)).read_text() == f"{name} wrote {turn}.\n"


def review(app):
    """Accept all that is pending, a file at a time."""

    def pending():
        found = re.search(r"(\d+) unreviewed", app.status())
        return int(found[1]) if found else 0

    app.resize(200, 40)
    app.wait_until(pending, "something to review")
    focus_tree(app)
    app.send("R")
    app.wait_for("hunk 1 of")
    while count := pending():
        app.wait_for_pane(" wrote ")
        app.send("A" + LEFT)
        app.wait_until(lambda: pending() != count, f"fewer than {count} files to review")
    app.send(F2)
    app.wait_for_status(IN_PANE)


def open_conversations(app):
    app.resize(200, 40)
    focus_tree(app)
    app.send("T")
    app.wait_for_pane("Conversations")


def start_conversation(app, name):
    open_conversations(app)
    app.send(f"+{name}")
    _show(app, name)
    app.wait_for_status("Claude: idle")


def switch_to(app, name):
    open_conversations(app)
    app.wait_for_pane(f"worktree-{name}")
    heads = [line for line in app.pane().split("\n") if line[:2] == "│ " != line[1:3]]
    names = [line.split()[1] for line in heads if line[2] != " "]
    app.send("g" + DOWN * names.index(name))
    _show(app, name)


def _show(app, name):
    app.send(ENTER)
    app.wait_for(f"{name} · worktree-{name}")
    app.wait_for_pane(f" {name} ─")
    app.wait_for_status(IN_PANE)


def quit_cleanly(app):
    assert len(app.processes()) >= 3
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    app.wait_until(lambda: not app.processes(), app.processes)
    assert app.unrestored() == []


@contextlib.contextmanager
def churning(folders, seed):
    """Write, rename and delete within a fixed set of names, so that any growth is a leak."""
    stop = threading.Event()

    def churn():
        chance, count = random.Random(seed), 0
        while not stop.wait(CHURN_SECONDS):
            folder = chance.choice(folders)
            first, second = (folder / f"d{n}" for n in chance.sample(range(CHURN_FOLDERS), 2))
            file = first / f"file{chance.randrange(CHURN_FILES)}.py"
            first.mkdir(parents=True, exist_ok=True)
            draw, count = chance.random(), count + 1
            if draw < 0.7:
                file.write_text(f"value = {count}\n" * chance.randint(1, 50))
            elif draw < 0.85:
                file.unlink(missing_ok=True)
            elif draw < 0.92 or second.exists():
                shutil.rmtree(first)
            else:
                first.rename(second)
        return count

    with ThreadPoolExecutor(1) as pool:
        changes = pool.submit(churn)
        try:
            yield
        finally:
            stop.set()
            print(f"\n{changes.result()} changes to files")
