"""The tree's live index: which files exist and what changed, kept in a worker process."""
