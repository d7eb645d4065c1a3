"""The viewer, and the list of turns."""
