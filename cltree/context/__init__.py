"""Agent context files: installed from a library of fragments, and kept current."""
