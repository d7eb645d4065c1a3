"""A venv with the packages of the user's, whose editable installs point at a copy instead.

What is installed into it stays there, so a setup command cannot change the user's own.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cltree.hub.clone import delete
from cltree.hub.place import digest

_SITE = "lib/python*/site-packages"
_START_UP_FILES = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")


def editable_files(prefix: Path, redirect: Callable[[str], str]) -> list[Path]:
    return [file for file, text in _start_up_files(prefix).items() if redirect(text) != text]


def behind_shim(shims: Path, folder: str, redirect: Callable[[str], str]) -> Path | None:
    """The programs of the Python that pyenv, asdf or mise picks, if it leads to the project."""
    installed = (*shims.parent.glob("versions/*"), *shims.parent.glob("installs/python/*"))
    if shims.name == "shims" and any(editable_files(each, redirect) for each in installed):
        asking = (str(shims / "python3"), "-Ic", "import sys; print(sys.prefix, end='')")
        prefix = Path(os.fsdecode(subprocess.run(asking, cwd=folder, capture_output=True).stdout))
        if prefix.is_absolute() and editable_files(prefix, redirect):
            return prefix / "bin"
    return None


def stand_in(programs: Path, parent: Path, redirect: Callable[[str], str]) -> Path:
    prefix, texts = programs.parent, _start_up_files(programs.parent)
    made = parent / f"cltree-venv-{digest(repr((programs, programs.stat().st_mtime_ns, texts)))}"
    if made.is_dir():
        return made
    draft = Path(tempfile.mkdtemp(prefix="cltree-venv-", dir=parent))
    (draft / "bin").mkdir()
    python, settings = (programs / "python3").resolve(), prefix / "pyvenv.cfg"
    plain = f"home = {python.parent}\ninclude-system-site-packages = false\n"
    _write(draft / "pyvenv.cfg", _read(settings) if settings.is_file() else plain)
    for site in prefix.glob(_SITE):
        ours = draft / site.relative_to(prefix)
        ours.mkdir(parents=True)
        _write(ours / "!packages.pth", f"{site}\n")  # Python reads no .pth in a folder named so.
    for file, text in texts.items():
        _write(draft / file.relative_to(prefix), redirect(text))
    for program in programs.iterdir():
        ours = draft / "bin" / program.name
        if _is_script(program):
            _write(ours, _read(program).replace(f"{programs}/python", f"{made}/bin/python"))
            ours.chmod(0o755)
        elif program.name.lower().startswith("activate"):
            _write(ours, _read(program).replace(str(prefix), str(made)))
        else:
            ours.symlink_to(program.resolve())
    with suppress(OSError):  # Another run was first.
        draft.rename(made)
    delete(draft)
    return made


def _start_up_files(prefix: Path) -> dict[Path, str]:
    found = (file for kind in _START_UP_FILES for file in prefix.glob(f"{_SITE}/{kind}"))
    return {file: _read(file) for file in sorted(found) if os.access(file, os.R_OK)}


def _is_script(program: Path) -> bool:
    with suppress(OSError), open(program, "rb") as file:
        start = file.read(1000)
        return start.startswith(b"#!") and os.fsencode(program.parent / "python") in start
    return False


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes())


def _write(file: Path, text: str) -> None:
    file.write_bytes(os.fsencode(text))
