"""Planning a restore, and carrying it out."""
