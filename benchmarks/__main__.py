"""python -m benchmarks [GROUP | GROUP.MEASURE]..."""

import compileall
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

GROUPS = [
    "claude",
    "pane",
    "streaming",
    "conversations",
    "tree",
    "find",
    "hooks",
    "turns",
    "viewer",
    "review",
    "hub",
    "context",
]


def main(wanted):
    for folder in ("cltree", "widgets"):  # As installing does, and as the peers are.
        compileall.compile_dir(Path(__file__).parent.parent / folder, quiet=1)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,", end=" ")
    print(f"Python {platform.python_version()}\n")
    print("| Measure | cltree | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="cltree-bench-") as scratch:
        for name in [name for name in os.environ if name.startswith(("TMUX", "CLTREE_", "GIT_"))]:
            del os.environ[name]
        os.environ.update(
            TERM="xterm-256color",
            COLORTERM="truecolor",
            LANG="C.UTF-8",
            XDG_CONFIG_HOME=f"{scratch}/config",
            GIT_CONFIG_GLOBAL=os.devnull,
        )
        for choice in wanted or GROUPS:
            group, _, only = choice.partition(".")
            # Groups share repositories, and one's turns would be pending in the next.
            os.environ["CLTREE_STATE_DIR"] = f"{scratch}/state-{group}"
            for measure in importlib.import_module(f"benchmarks.{group}").MEASURES:
                if only in ("", measure.__name__):
                    for result in measure(Path(scratch)):
                        print(result.row(), flush=True)


main(sys.argv[1:])
