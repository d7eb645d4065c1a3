"""Merges a conversation's branch in a hub, checks it, and only then moves the main branch."""
