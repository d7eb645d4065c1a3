"""Views. Each declares what it draws as a Protocol, and posts messages."""
