"""The actions of ``cltree context``."""
