"""The child process, its output as a screen, and its input as bytes."""
