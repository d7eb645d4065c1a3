"""The edit guard, for hooks and for ``cltree read``, ``edit`` and ``write``."""
