"""What a shell command reads and writes, told from its text. Nothing is ever run to find out."""
