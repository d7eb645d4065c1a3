"""The list of turns and their steps, and restoring them."""
