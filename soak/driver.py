"""A restless user, on a project that never stands still."""

import contextlib
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.app import CTRL_Q, F1, F2, IN_PANE
from tests.e2e.journeys import send_prompt

CHURN_FOLDERS, CHURN_FILES, CHURN_SECONDS = 8, 10, 0.05
KEYS_A_TURN = 8
DOWN = "\x1b[B"  # Between gestures, or they would be taken for a sentence.
# No key here sends text to Claude, restores a file or starts a program. Ctrl+C closes a search.
GESTURES = [*"jjkkgGlh .imrfpdnNt<>}{bq", "/file\x03", "\x1b[5~", "\x1b[6~", F1 + "q"]
# Closing the scrollback gives Claude the keyboard, so this one finds its own way back to the tree.
GESTURES.append(f"{F2}{F2}[kq{F2}")


def replies(name, turns):
    """Each turn writes a file and then answers, so each runs the prompt, tool and stop hooks."""
    script = []
    for turn in range(1, turns + 1):
        write = {"file_path": f"{{cwd}}/{name}/{turn}.txt", "content": f"turn {turn}\n"}
        script += [{"tools": [{"name": "Write", "input": write}]}, f"Finished {name} {turn}."]
    return script


def play_turn(app, chance, project, name, turn):
    send_prompt(app, f"do {name} {turn}!")
    app.focus_tree()
    app.resize(chance.randint(100, 200), chance.randint(24, 60))
    app.send(DOWN.join(chance.choices(GESTURES, k=KEYS_A_TURN)))
    app.send(F2)
    app.wait_for_status(IN_PANE)
    app.wait_for_pane(f"Finished {name} {turn}.")
    app.wait_for_status("Claude: done")
    assert (project / name / f"{turn}.txt").read_text() == f"turn {turn}\n"


def quit_cleanly(app):
    assert len(app.processes()) >= 3
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    app.wait_until(lambda: not app.processes(), app.processes)
    assert app.unrestored() == []


@contextlib.contextmanager
def churning(folder, seed):
    """Write, rename and delete within a fixed set of names, so that any growth is a leak."""
    stop = threading.Event()

    def churn():
        chance, count = random.Random(seed), 0
        while not stop.wait(CHURN_SECONDS):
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
