"""Claude Code in a terminal pane beside a live file tree."""

__version__ = "0.1.0"
