"""Folders that are too large, and too private, to snapshot."""

import os


def why_off(root: str | os.PathLike[str]) -> str:
    real = os.path.realpath(root)
    if real == "/":
        return "turns are off in /"
    is_home = real == os.path.realpath(os.path.expanduser("~"))
    return "turns are off in a home folder" if is_home else ""
