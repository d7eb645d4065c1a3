"""The user's settings, a project's, and the keymap."""
