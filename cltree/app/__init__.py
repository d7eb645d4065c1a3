"""The Textual app: one controller per feature, composed by the App class."""
