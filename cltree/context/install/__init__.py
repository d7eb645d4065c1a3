"""Planning and applying changes to a project's files."""
