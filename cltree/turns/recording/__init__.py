"""Following turns and their steps as Claude works, and deciding who changed each file."""
