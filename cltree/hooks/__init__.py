"""The Claude Code plugin. Hooks are timed against a bare Python, so they import little."""
