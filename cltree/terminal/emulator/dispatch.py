"""Which method each control sequence calls, by xterm's "Control Sequences" reference."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from pyte import Stream

from cltree.terminal.emulator.grid import Step
from cltree.terminal.emulator.replies import Reports
from cltree.terminal.emulator.screen import Screen

Call = tuple[Any, ...]

LARGEST_PARAMETER = 65_535
MOST_PARAMETERS = 32
LONGEST_CONTROL = 256

_CONTROLS = {**Stream.basic, "\r\n": "next_line"}
_ESCAPES: dict[str, Call] = {
    **{final: (name,) for final, name in Stream.escape.items()},
    **{"E": ("next_line",), "6": ("back_index",), "9": ("forward_index",)},
    **{"V": ("start_guarded_area",), "W": ("end_guarded_area",), "#8": ("alignment_display",)},
    **{"N": ("invoke_charset_once", 2), "O": ("invoke_charset_once", 3)},
    **{"n": ("invoke_charset", 2), "o": ("invoke_charset", 3)},
    **{"=": ("set_private_mode", 66), ">": ("reset_private_mode", 66)},
    "Z": ("report_device_attributes",),
}
_CSI = {
    **{final: name for final, name in Stream.csi.items() if final.isalpha() or final == "@"},
    "I": "tab",
    "Z": "tab_back",
    "?W": "reset_tab_stops",
    "`": "cursor_to_column",
    "a": "advance_columns",
    "e": "advance_lines",
    "b": "repeat_character",
    "S": "scroll_up",
    "T": "scroll_down",
    "^": "scroll_down",
    " @": "scroll_left",
    " A": "scroll_right",
    "'}": "insert_columns",
    "'~": "delete_columns",
    "?J": "selective_erase_in_display",
    "?K": "selective_erase_in_line",
    '"q': "select_protection",
    "$v": "copy_rectangle",
    "$x": "fill_rectangle",
    "$z": "erase_rectangle",
    "${": "selective_erase_rectangle",
    "s": "save_cursor_or_set_side_margins",
    "u": "restore_cursor",
    "?h": "set_private_mode",
    "?l": "reset_private_mode",
    "?s": "save_private_mode",
    "?r": "restore_private_mode",
    "!p": "soft_reset",
    " q": "set_cursor_shape",
    ">m": "set_key_modifiers",
    ">n": "disable_key_modifiers",
    ">u": "push_keyboard_flags",
    "<u": "pop_keyboard_flags",
    "=u": "set_keyboard_flags",
    ">c": "report_terminal_type",
    ">q": "report_version",
    "?n": "report_private_status",
    "$p": "report_mode",
    "?$p": "report_private_mode",
    "?u": "report_keyboard_flags",
    "?m": "report_key_modifiers",
    "t": "report_window",
}
_CSI_PARTS = re.compile(r"\x1b\[([<-?]?)([0-;]*)([ -/]*[@-~])")
_ROW_START = re.compile(r"\r(?:\x1b\[(\d+)C)?\x1b\[(\d+)B")
_INNER_CONTROLS = re.compile("[\x00-\x17\x19\x1c-\x1f\x7f]")
_ACCEPTS_ANY_NUMBER = 0x04  # inspect.CO_VARARGS, without that module's import time.


def ignore() -> None:
    """The step for everything unknown, cancelled or too long."""


class Dispatcher:
    def __init__(self, screen: Screen, reports: Reports) -> None:
        self._screen = screen
        self._reports = reports

    def step_for(self, sequence: str) -> Step:
        if sequence in _CONTROLS:
            return partial(self._method(_CONTROLS[sequence]))
        if match := _ROW_START.fullmatch(sequence):
            right, down = (int(number) or 1 if number else 0 for number in match.groups())
            return partial(self._screen.start_row, right, down)
        if len(sequence) < 2 or sequence[-1] in "\x18\x1a":
            return self._with_inner_controls(sequence[:-1]) if sequence[1:2] == "[" else ignore
        kind, body = sequence[1], sequence[2:]
        if kind == "]":
            terminator = "\a" if body.endswith("\a") else "\x1b\\"
            return partial(self._reports.operating_system_command, body, terminator)
        if kind == "P":
            return partial(self._reports.device_control_string, body)
        if kind in "X^_k" or len(sequence) > LONGEST_CONTROL:
            return ignore
        if match := _CSI_PARTS.fullmatch(sequence):
            return self._control_sequence(*match.groups())
        if _INNER_CONTROLS.search(sequence):
            return self._with_inner_controls(sequence)
        if kind in "()*+" and len(body) == 1:
            return partial(self._screen.designate_charset, "()*+".index(kind), body)
        if call := _ESCAPES.get(sequence[1:]):
            return partial(self._method(call[0]), *call[1:])
        return ignore

    def _method(self, name: str) -> Any:
        return getattr(self._reports, name, None) or getattr(self._screen, name)

    def _control_sequence(self, prefix: str, parameters: str, suffix: str) -> Step:
        name = prefix + suffix
        if name == "m":
            return parameters
        if name not in _CSI or ":" in parameters:
            return ignore
        numbers = [min(int(text or 0), LARGEST_PARAMETER) for text in parameters.split(";")]
        if name == "G":
            return max(numbers[0] - 1, 0)
        if name == "T" and (len(numbers) > 1 or (parameters and not numbers[0])):
            return ignore  # That is highlight mouse tracking.
        method = self._method(_CSI[name])
        code = method.__code__
        most = MOST_PARAMETERS if code.co_flags & _ACCEPTS_ANY_NUMBER else code.co_argcount - 1
        return partial(method, *numbers[: 1 if name == "K" else most])

    def _with_inner_controls(self, sequence: str) -> Step:
        """Controls inside a sequence act at once, and the sequence goes on."""
        if len(sequence) > LONGEST_CONTROL:
            return ignore
        parts = [*_INNER_CONTROLS.findall(sequence), _INNER_CONTROLS.sub("", sequence)]
        return partial(self._screen.play, [(self.step_for(part), "") for part in parts])
