"""Prompts as people write them, most of them starting with letters that are keys."""

OPENINGS = [
    *("update your", "use your", "undo", "edit the", "Sync it", "Summarise", "buy", "guy"),
    *("yes", "you", "can you", "copy", "fix", "explain", "eye", "keep", "jest", "help me", "let's"),
    *("try", "tidy", "get", "next", "number", "run", "delete", "put", "build", "Yes,", "make"),
    *(
        "a",
        "add a",
        "and",
        "ask",
        "Also",
        "A",
        "so",
        "see",
        "ajax",
        "Run",
        "Undo",
        "Commit",
        "zoom",
    ),
]
WORDS = ["the", "file", "it", "up", "easy", "you", "fix", "buy", "Sync", "check", "src/a.py", "key"]


def sentence(chance):
    return " ".join([chance.choice(OPENINGS), *chance.choices(WORDS, k=chance.randint(1, 4))])
