"""``cltree turns bisect``: the recorded change after which a command fails."""
