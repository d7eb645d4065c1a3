"""Where the work in one checkout runs into another's."""
