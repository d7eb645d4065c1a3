"""What each conversation has read, and what has changed behind its back."""
