"""The viewer, and review."""
