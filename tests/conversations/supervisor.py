"""A stand-in for `claude` that has a supervisor's commands, and keeps its list in a file."""

import json
import os
import sys

PROGRAM = r"""
import json, os, sys, time
folder, words = os.path.dirname(__file__), sys.argv[1:]
with open(f"{folder}/calls", "a") as calls:
    print(json.dumps([os.getcwd(), os.listdir(), *words]), file=calls)
with open(f"{folder}/list") as file:
    rows = json.load(file)
if words[:1] == ["agents"] or "--bg" in words:
    if rows == "hangs":
        time.sleep(600)
    if rows == "old" or (os.path.exists(f"{folder}/no-all") and "--all" in words):
        sys.exit("error: unknown option")
if words[:1] == ["agents"]:
    print(json.dumps(rows))
elif words[:1] == ["stop"]:
    os.kill(next(row["pid"] for row in rows if row["id"] == words[1]), 15)
elif "--bg" in words:
    row = {"id": f"job{len(rows)}", "cwd": os.getcwd(), "name": words[-1], "kind": "background"}
    with open(f"{folder}/new", "w") as file:
        json.dump([*rows, row | {"status": "idle"}], file)
    os.rename(f"{folder}/new", f"{folder}/list")
    print(f"backgrounded\n  claude attach {row['id']}    open in this terminal")
else:
    name = words[1] if words[:1] == ["attach"] else "first"
    print(f"\x1b]7501;state=idle\aI am {name}\n" + "─" * 30 + "\n❯ \n" + "─" * 30, flush=True)
    os.mkfifo(pipe := f"{folder}/{name}.in")
    sources = [0, os.open(pipe, os.O_RDWR)]
    import select, tty
    tty.setcbreak(0)
    while True:
        for source in select.select(sources, [], [])[0]:
            data = os.read(source, 4096)
            if data == b"end":
                sys.exit("it broke")
            with open(f"{folder}/{name}.typed" if source == 0 else os.dup(1), "ab") as out:
                out.write(data)
"""


class Supervisor:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        (folder / "claude").write_text(f"#!{sys.executable}\n{PROGRAM}")
        (folder / "claude").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        self.lists([])

    def lists(self, rows):
        (self.folder / "next").write_text(json.dumps(rows))
        (self.folder / "next").rename(self.folder / "list")

    def calls(self):
        """Each is the folder, what that held, and then the arguments."""
        return list(map(json.loads, (self.folder / "calls").read_text().splitlines()))

    def prints(self, name, text):
        (self.folder / f"{name}.in").write_text(text)

    def typed(self, name):
        path = self.folder / f"{name}.typed"
        return path.read_text() if path.exists() else ""


def job(key, folder, name=None, **fields):
    row = {"id": key, "sessionId": f"{key}-session", "kind": "background", "cwd": str(folder)}
    return row | {"name": name, "pid": os.getpid(), "status": "idle"} | fields
