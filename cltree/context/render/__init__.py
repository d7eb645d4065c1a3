"""From fragments to each agent's files."""
