"""The user's terminal: reading its input, and painting on it."""
