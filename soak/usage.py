"""What cltree's own processes hold: not Claude Code, nor the hooks and git that come and go."""

import contextlib
from pathlib import Path

import psutil


def own_processes(app):
    """The app, its workers and its panes' leaders. Claude Code and the hooks are further down."""
    main = psutil.Process(app.pid())
    found = [main]
    for process in main.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if {"cltree.core.worker", "cltree.terminal.pane.leader"} & set(process.cmdline()):
                found.append(process)
    return found


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def usage(processes):
    # Resident and not proportional size, which moves with whatever else runs Python.
    return {
        "memory MB": round(sum(process.memory_info().rss for process in processes) / 1e6, 1),
        "app MB": megabytes_of_each(processes[:1])[0],
        "open files": sum(process.num_fds() for process in processes),
        "watches": sum(map(_watches, processes)),
        "threads": sum(process.num_threads() for process in processes),
        "processes": len(processes),
    }


def megabytes_of_each(processes):
    return [round(process.memory_info().rss / 1e6, 1) for process in processes]


def _watches(process):
    count = 0
    for entry in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += entry.read_text().count("inotify wd:")
    return count
