"""A terminal with no I/O: bytes in, a screen out."""

SMALLEST_WIDTH = 2
"""A wide character must fit."""
