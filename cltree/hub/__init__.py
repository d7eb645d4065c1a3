"""An isolated clone of the user's commits on top of the latest remote."""
