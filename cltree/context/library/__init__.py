"""Fragments, the agentfile that picks them, and the rulebook that suggests them."""
