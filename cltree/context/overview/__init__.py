"""A project's purpose, commands and layout, for any stack. No project code is run."""
