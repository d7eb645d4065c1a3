"""Searching the contents of files, in a worker."""
