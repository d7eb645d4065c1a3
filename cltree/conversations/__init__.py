"""Several conversations in one repository: listing, starting, collisions and landing."""
