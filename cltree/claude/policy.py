"""What the user's and the project's settings ask of the guard."""

from __future__ import annotations

from cltree.errors import CltreeError
from cltree.guard_settings import DEFAULT_MODE, check_guard_table, mode_from, patterns_from
from cltree.project_settings import check_project_table, project_settings_path
from cltree.settings_file import broken, read_table, settings_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Value = TypeVar("Value")


class Policy:
    """A broken setting adds to `errors` and is left out; the others still apply."""

    def __init__(self, root: str) -> None:
        self.errors: list[str] = []
        self._root = root
        mine, theirs = settings_path(), project_settings_path(root)
        guard, project = self._table(mine).get("guard", {}), self._table(theirs)
        self._try(mine, lambda: check_guard_table(guard, ("mode", "protected")), None)
        self._try(theirs, lambda: check_project_table(project), None)
        self.mode = self._try(mine, lambda: mode_from(guard), DEFAULT_MODE)
        # Kept apart, so that a "!" in the project's list cannot undo the user's.
        self._pattern_lists: list[tuple[str, ...]] = [
            self._try(mine, lambda: patterns_from(guard), ()),
            self._try(theirs, lambda: patterns_from(project.get("guard", {})), ()),
        ]

    def protecting_pattern(self, path: str) -> str | None:
        if not any(self._pattern_lists):
            return None
        from cltree.claude.protected import protecting_pattern

        return protecting_pattern(self._root, self._pattern_lists, path)

    def _table(self, path: str) -> dict[str, object]:
        return self._try(path, lambda: read_table(path), {})

    def _try(self, path: str, read: Callable[[], Value], default: Value) -> Value:
        try:
            return read()
        except CltreeError as error:
            message = str(error)
        except ValueError as error:
            message = str(broken(path, error))
        if message not in self.errors:
            self.errors.append(message)
        return default
