"""What a new conversation is given: the handoff, harnesses and the session text."""
