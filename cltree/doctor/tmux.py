"""Checks the settings of the tmux that cltree would run in."""

from __future__ import annotations

from collections.abc import Iterator

from cltree.core.errors import CltreeError
from cltree.doctor.check import Check
from cltree.doctor.programs import run

# The check, its option, the values that work, and the feature that the outer terminal needs.
_NEEDS: tuple[tuple[str, str | None, tuple[str, ...], str], ...] = (
    ("shift-enter", "extended-keys", ("on", "always"), "extkeys"),
    ("clipboard", "set-clipboard", ("on",), "clipboard"),
    ("tmux-colour", None, (), "RGB"),
)


def check_tmux() -> Iterator[Check]:
    try:
        lines = run(["tmux", "show-options", "-s"]).stdout.splitlines()
        features = run(["tmux", "display-message", "-p", "#{client_termfeatures}"]).stdout.strip()
    except CltreeError as error:
        for check, *_ in _NEEDS:
            yield Check(check, "skipped", f"cannot ask tmux: {error}")
        return
    options = dict(line.partition(" ")[::2] for line in lines)
    for check, option, working, feature in _NEEDS:
        if option and option not in options:
            yield Check(check, "warning", f"this tmux has no {option}", "install a newer tmux")
        elif option and options[option] not in working:
            fix = f"add to tmux.conf: set -s {option} {working[0]}"
            yield Check(check, "warning", f"tmux has {option} {options[option]}", fix)
        elif not features:
            yield Check(check, "skipped", "no terminal is attached to tmux")
        elif feature not in features.split(","):
            fix = f"if it has that, add to tmux.conf: set -as terminal-features ',*:{feature}'"
            yield Check(check, "warning", f"tmux sees no {feature} in your terminal", fix)
        else:
            yield Check(check, "ok", f"through tmux, with {feature}")
