"""Fuzzes the emulator with atheris: no output or resize may raise, break the grid, or depend on
how the bytes were split.

    pip install atheris
    python -m fuzz.parser -max_total_time=150    # libFuzzer's options, or a saved input to rerun
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["cltree"]):
    from cltree.terminal.emulator.terminal import Terminal
    from tests.terminal import outputs

RESIZE = b"\xff"
"""Never part of UTF-8. It starts a stretch of output, whose first two bytes are the size."""
SCROLLBACK = 20


def check(data: bytes) -> None:
    whole, split = Terminal(11, 5, SCROLLBACK), Terminal(11, 5, SCROLLBACK)
    for stretch in data.split(RESIZE):
        columns, rows, step = stretch[:3].ljust(3)
        output, step = stretch[3:], step % 16 + 1
        for terminal in (whole, split):
            terminal.resize(columns % 24, rows % 8)
        whole.feed(output)
        for start in range(0, len(output), step):
            split.feed(output[start : start + step])
        outputs.check_invariants(whole)
        assert outputs.contents(split) == outputs.contents(whole)


def write_seeds(folder: Path) -> None:
    for seed in range(200):
        random = Random(seed)
        stretches = [random.randbytes(3) + outputs.any_output(random, 15) for _ in range(3)]
        stretches[seed % 3] += outputs.row_output(random) * 3
        (folder / str(seed)).write_bytes(RESIZE.join(stretches))


def write_dictionary(path: Path) -> None:
    words = [
        *outputs.TEXTS,
        *outputs.CONTROLS,
        *(f"\x1b{each}" for each in outputs.ESCAPES + outputs.STRINGS),
        *(f"\x1b[2{final}" for final in outputs.FINALS),
        *(f"\x1b[{each}m" for each in outputs.RENDITIONS),
        *(f"\x1b[{mode}{letter}" for mode in outputs.MODES for letter in "hl"),
    ]
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()[:60]) for word in words)
    path.write_text("".join(f'"{word}"\n' for word in spelled))


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="cltree-fuzz-"))
    corpus, dictionary = folder / "corpus", folder / "dictionary"
    corpus.mkdir()
    write_seeds(corpus)
    write_dictionary(dictionary)
    options = [f"-dict={dictionary}", f"-artifact_prefix={folder}/", "-max_len=600", "-timeout=10"]
    has_inputs = any(not argument.startswith("-") for argument in sys.argv[1:])
    atheris.Setup([sys.argv[0], *options, *sys.argv[1:], *[str(corpus)] * (not has_inputs)], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
