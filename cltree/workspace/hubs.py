"""Which project a path in a hub stands for. The guard asks too, so this stays light."""

from __future__ import annotations

import json
import os

from cltree.core.errors import CltreeError
from cltree.core.state import state_dir
from cltree.workspace.registry import owner_of_hubs


class HubPath:
    def __init__(self, hubs_name: str, top: str, branch: str | None, inside: str) -> None:
        self.hubs_name, self.top, self.branch, self.inside = hubs_name, top, branch, inside


def hubs_folder() -> str:
    return os.path.realpath(os.path.join(state_dir(), "hubs"))


def hub_around(real_path: str) -> HubPath | None:
    if "/clone/" not in real_path or not real_path.startswith(hubs := f"{hubs_folder()}/"):
        return None
    parts = real_path.removeprefix(hubs).split("/")
    if len(parts) < 4 or parts[2] != "clone":
        return None
    try:
        with open(os.path.join(hubs, *parts[:2], "source.json"), "rb") as file:
            source = json.load(file)
        top = owner_of_hubs(parts[0]) or source["top"]
        return HubPath(parts[0], top, source["branch"], "/".join(parts[4:]))
    except (OSError, ValueError, LookupError, TypeError):
        cause = f"{real_path} is in a hub whose project is unknown; sync from the project"
        raise CltreeError(cause) from None
