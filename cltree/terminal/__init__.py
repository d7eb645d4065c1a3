"""The child process, its output as a screen, and its input as bytes."""

SMALLEST_WIDTH = 2
"""A wide character must fit."""
