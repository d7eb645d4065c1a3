"""Which program a conversation runs, and with what arguments."""

from __future__ import annotations

import shlex
from pathlib import Path

from cltree.claude.launch import CLAUDE, Launch, plan_launch
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.hooks.plugin import add_hooks
from cltree.settings.user import Settings, load_settings

_FOR_ONE_START = ("-c", "--continue")


def find_claude(root: Path, settings: Settings) -> Launch:
    """The user's command if that is Claude Code, and else the one on PATH."""
    if settings.command and (own := plan_launch(root, settings.command, ())).is_claude:
        return own
    return plan_launch(root, CLAUDE, ())


def other_agent(root: Path, settings: Settings) -> str | None:
    """The user's command, if that is not Claude Code."""
    if not settings.command or plan_launch(root, settings.command, ()).is_claude:
        return None
    return f"{settings.command} {shlex.join(_saved_arguments(settings))}".strip()


def new_claude(root: Path, settings: Settings, *arguments: str) -> Launch:
    is_own = not other_agent(root, settings)
    arguments = (*_saved_arguments(settings) * is_own, *arguments)
    launch = find_claude(root, settings)
    launch = launch._replace(argv=[*launch.argv, *arguments])
    return add_hooks(launch, settings._replace(args=arguments))


def launch_for(listed: Listed, root: Path, settings: Settings) -> Launch:
    """What shows a conversation in a pane."""
    if listed.is_background:
        claude = find_claude(root, settings)
        argv = [claude.argv[0], "attach", listed.id]
        return claude._replace(argv=argv, has_hooks=bool(listed.sessions))
    if listed.state != "ended":
        raise CltreeError(f"{listed.name} runs in another terminal")
    if listed.command is None:
        return new_claude(root, settings, f"--resume={listed.id}")
    if not listed.command:
        raise CltreeError(f"the command of {listed.name} held a token, so it was not kept")
    return add_hooks(plan_launch(root, listed.command, ()), settings._replace(args=()))


def _saved_arguments(settings: Settings) -> tuple[str, ...]:
    """Those on the command line were for the first conversation: they may hold its prompt."""
    saved = load_settings()
    arguments = saved.args * (saved.command == settings.command)
    return tuple(word for word in arguments if word not in _FOR_ONE_START)
