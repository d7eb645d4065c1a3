"""What everything else stands on: errors, git, state, locks, writes, workers, text and diffs."""
