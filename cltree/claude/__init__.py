"""What cltree knows about Claude Code."""
