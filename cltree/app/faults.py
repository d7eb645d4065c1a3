"""A fault in one part is logged and shown, and costs neither the pane nor the conversation.

This is the one module that uses Textual's private names. Textual ends the app at any exception.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.geometry import Region
from textual.message import Message
from textual.message_pump import MessagePump
from textual.strip import Strip
from textual.widget import Widget

Report = Callable[[BaseException], None]


def contain_faults(app: App[int], report: Report) -> None:
    """Call once the widgets are mounted."""

    def on_loop_fault(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        report(context.get("exception") or RuntimeError(context["message"]))

    asyncio.get_running_loop().set_exception_handler(on_loop_fault)
    app._handle_exception = report  # type: ignore[assignment]
    _guard_messages(app, report)
    for widget in app.screen.walk_children(Widget, with_self=True):
        _guard_messages(widget, report)
        _guard_drawing(widget, report)


def _guard_messages(pump: MessagePump, report: Report) -> None:
    dispatch = pump._dispatch_message

    async def guarded(message: Message) -> None:
        try:
            await dispatch(message)
        except Exception as error:
            report(error)

    pump._dispatch_message = guarded  # type: ignore[method-assign]


def _guard_drawing(widget: Widget, report: Report) -> None:
    render = widget.render_lines

    def guarded(crop: Region) -> list[Strip]:
        try:
            return render(crop)
        except Exception as error:
            asyncio.get_running_loop().call_soon(report, error)  # Not in the middle of a frame.
            return [Strip.blank(crop.width)] * crop.height

    widget.render_lines = guarded  # type: ignore[method-assign]
