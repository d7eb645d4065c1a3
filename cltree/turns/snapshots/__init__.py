"""Taking snapshots of a checkout, and reading them."""
