"""The environment of a command in a copy of the project, in which nothing leads back to it."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.git import without_repository_variables
from cltree.hub.linked_programs import relinked
from cltree.hub.python_env import behind_shim, editable_files, stand_in

_PATH_START = r"(?:(?<![\w./+@~-])|(?<=-[IL])|(?<=file://))"
_NAME_END = r"(?![\w.+@~-])"
_HOME = r"""~|"\$HOME"|\$HOME|\$\{HOME\}"""
_WHOLE_PATH = re.compile(rf"""(?<![\w./~}}-])({_HOME})?((?:/[^\s/"'`;&|<>():,]+)+)""")
_DROPPED = ("CLTREE_PROJECT", "CLTREE_RUN", "CLAUDE_PROJECT_DIR", "OLDPWD", "_")


class Roots(NamedTuple):
    """The top of the user's working tree, and the folder that stands for it."""

    theirs: Path
    ours: Path
    main: Path | None = None  # A worktree often borrows the main checkout's venv.

    @classmethod
    def of(cls, project: str, folder: str) -> Roots:
        theirs, ours = Path(project).resolve(), Path(folder).resolve()
        roots = cls(theirs, ours)
        while not os.path.lexists(theirs / ".git"):
            if not theirs.name or theirs.name != ours.name:
                return roots
            theirs, ours = theirs.parent, ours.parent
        return cls(theirs, ours, _main_checkout(theirs))

    def redirect(self, text: str) -> str:
        roots = sorted(map(str, filter(None, self)), key=len, reverse=True)  # One may hold another.
        pattern = f"{_PATH_START}(?:{'|'.join(map(re.escape, roots))}){_NAME_END}"
        return re.sub(pattern, lambda _: str(self.ours), text)

    def redirect_path(self, path: str) -> str:
        """Also one that reaches the project through a link."""
        if (moved := self.redirect(path)) != path or not os.path.isabs(path):
            return moved
        real = os.path.realpath(path)
        return moved if (moved := self.redirect(real)) != real else path

    def redirect_pythons(self, text: str) -> str:
        """One that is named by its path, and has the project installed as editable."""

        def stood_in(path: str) -> str | None:
            is_venv = os.path.exists(f"{path}/pyvenv.cfg")
            prefix, programs, rest = (path, "", "") if is_venv else f"{path}/".rpartition("/bin/")
            has_python = os.path.isabs(prefix) and os.path.exists(f"{prefix}/bin/python3")
            if not has_python or Path(prefix).is_relative_to(self.ours):
                return None
            if not editable_files(Path(prefix), self.redirect):
                return None
            made = stand_in(Path(prefix, "bin"), _private_folder(self.ours), self.redirect)
            return f"{made}{programs}{rest}".removesuffix("/")

        def named(found: re.Match[str]) -> str:
            return stood_in(os.path.expanduser("~") * bool(found[1]) + found[2]) or found[0]

        # A whole argument may be a path with spaces.
        return (os.path.lexists(text) and stood_in(text)) or _WHOLE_PATH.sub(named, text)

    @property
    def holds_home(self) -> bool:
        """Then all the user's tools lie inside the project, and no path may change."""
        return Path.home().resolve().is_relative_to(self.theirs)

    def redirect_argument(self, text: str) -> str:
        """A script may also name the project from the home folder, or through a link."""

        def resolved(found: re.Match[str]) -> str:
            path = os.path.expanduser("~") if found[1] else ""
            names = found[2].split("/")[1:]
            while names:
                path += "/" + names.pop(0)
                if (real := Path(os.path.realpath(path))).is_relative_to(self.theirs):
                    return "/".join([str(real), *names])
            return found[0]

        if self.holds_home:
            return text
        whole = text
        if self.theirs.is_relative_to(home := Path.home().resolve()):  # Its name may have spaces.
            below = re.escape(str(self.theirs.relative_to(home)))
            whole = re.sub(rf"(?:{_HOME})/{below}{_NAME_END}", lambda _: str(self.theirs), text)
        whole = _WHOLE_PATH.sub(resolved, whole)
        if (moved := self.redirect_pythons(self.redirect(whole))) == whole:
            return text
        is_script = _syntax_in(text) - _syntax_in(self.theirs)
        if is_script and _syntax_in(self.ours) - _syntax_in(self.theirs):
            raise CltreeError(
                "the command names your working copy, and the state folder's name cannot stand"
                " in its place; use a relative path"
            )
        return moved


def isolated_environment(project: str, folder: str) -> dict[str, str]:
    roots, given = Roots.of(project, folder), without_repository_variables()
    for name in _DROPPED:
        given.pop(name, None)
    given["PWD"] = folder
    if roots.holds_home:
        return given
    environment = {
        name: os.pathsep.join(map(roots.redirect_path, value.split(os.pathsep)))
        for name, value in given.items()
    }
    for name, value in environment.items():  # Such as PYTHON and VENV, for make.
        if os.path.isfile(value) or os.path.exists(f"{value}/pyvenv.cfg"):
            environment[name] = roots.redirect_pythons(value)
    path = []
    for entry in given.get("PATH", os.defpath).split(os.pathsep):
        prefix, moved = Path(entry).parent, roots.redirect_path(entry)
        is_python = os.path.isabs(entry) and os.path.exists(os.path.join(entry, "python3"))
        path += [moved] * (moved != entry)  # The setup command may fill it.
        is_outside = moved == entry and os.path.isabs(entry)
        if is_outside and (links := relinked(entry, _private_folder(roots.ours), roots.redirect)):
            path.append(str(links))
        if is_python and (real := behind_shim(Path(entry), folder, roots.redirect)):
            path.append(str(stand_in(real, _private_folder(roots.ours), roots.redirect) / "bin"))
        if is_python and (moved != entry or editable_files(prefix, roots.redirect)):
            made = stand_in(Path(entry), _private_folder(roots.ours), roots.redirect)
            path.append(str(made / "bin"))
            has_own = moved != entry and os.path.isdir(moved)
            if Path(given.get("VIRTUAL_ENV", "")) == prefix and not has_own:
                environment["VIRTUAL_ENV"] = str(made)
        elif moved == entry:
            path.append(entry)
    if editable_files(Path(given.get("PYTHONUSERBASE") or Path.home() / ".local"), roots.redirect):
        environment["PYTHONNOUSERSITE"] = "1"
    return environment | {"PATH": os.pathsep.join(path)}


def _syntax_in(text: str | Path) -> set[str]:
    return set(re.findall(r"[^\w@%+=:,./-]", str(text)))


def _main_checkout(top: Path) -> Path | None:
    with suppress(OSError):
        link = os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")
        if (top / link).match(".git/worktrees/*"):
            main = (top / link).parents[2].resolve()
            return None if Path.home().resolve().is_relative_to(main) else main
    return None


def _private_folder(top: Path) -> Path:
    return top / ".git" if (top / ".git").is_dir() else top.parent
