"""A snapshot of the project around each prompt, to review a turn and to take it back."""
