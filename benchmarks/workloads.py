"""Seeded output for a 120x40 pane."""

from random import Random

ROWS = 40
_COLOURS = ["168;168;168", "215;119;87", "255;255;255", "78;186;101", "177;185;249"]


def _vocabulary(random, alphabet, longest):
    return ["".join(random.choices(alphabet, k=random.randint(2, longest))) for _ in range(5000)]


def _repeat(megabytes, make):
    parts, size = [], 0
    while size < megabytes * 1e6:
        parts.append(make().encode())
        size += len(parts[-1])
    return b"".join(parts)


def plain(megabytes):
    random = Random(1)
    words = _vocabulary(random, "abcdefghijklmnopqrstuvwxyz", 9)
    return _repeat(megabytes, lambda: " ".join(random.choices(words, k=12)) + "\r\n")


def cjk(megabytes):
    random = Random(2)
    alphabet = [chr(start + n) for start in (0x4E00, 0xAC00) for n in range(1000)]
    words = _vocabulary(random, alphabet, 4)
    return _repeat(megabytes, lambda: " ".join(random.choices(words, k=12)) + "\r\n")


def coloured(megabytes):
    random = Random(3)
    words = _vocabulary(random, "abcdefghijklmnopqrstuvwxyz", 9)

    def line():
        chosen = random.choices(words, k=12)
        return "".join(f"\x1b[38;5;{random.randrange(256)}m{word} " for word in chosen) + "\r\n"

    return _repeat(megabytes, line)


def repaints(megabytes, new_lines=1, seed=4):
    """As Claude Code's default renderer streams a reply: each synchronised frame scrolls the text
    by a line and draws it all again, placing every word by column."""
    random = Random(seed)
    words = _vocabulary(random, "abcdefghijklmnopqrstuvwxyz", 9)

    def line():
        text, column = "\r\x1b[2C\x1b[1B", 3
        for index, word in enumerate(random.choices(words, k=random.randint(3, 12))):
            place = f"\x1b[{column}G" if index else ""
            if random.random() < 0.15:
                text += f"{place}\x1b[38;2;{random.choice(_COLOURS)}m{word}\x1b[39m"
            else:
                text += place + word
            column += len(word) + 1
        return text + "\x1b[K"

    lines = [line() for _ in range(ROWS - 6)]

    def frame():
        lines[:] = lines[new_lines:] + [line() for _ in range(new_lines)]
        spinner = f"\r\x1b[1B\x1b[38;2;215;119;87m{random.choice('·✢✳✶✻✽')}\x1b[3GWorking…"
        rule = f"\r\x1b[1B\x1b[38;2;136;136;136m{'─' * 120}"
        footer = f"{spinner}{rule}\r\x1b[1B\x1b[39m❯\xa0\x1b[7m \x1b[27m{rule}\x1b[39m"
        return f"\x1b[?2026h\x1b[H{''.join(lines)}{footer}\x1b[{ROWS};1H\x1b[38;3H\x1b[?2026l"

    return _repeat(megabytes, frame)


def unique_repaints(megabytes):
    return repaints(megabytes, new_lines=ROWS - 6)


def streamed_frames():
    """At 30 a second, as many bytes as Claude Code's fullscreen renderer sends for a reply. Four
    frames in five add a word and turn the spinner; the fifth scrolls."""
    begin, frames = b"\x1b[?2026h", []
    for whole in repaints(0.2).split(begin)[1:]:
        frames.append(begin + whole)
        for step, spinner in enumerate("✢✳✶✻"):
            word = f"\x1b[{ROWS - 5};{90 + 6 * step}Hwords"
            turn = f"\x1b[{ROWS - 4};1H\x1b[38;2;215;119;87m{spinner}\x1b[39m"
            frames.append(begin + f"{word}{turn}\x1b[38;3H\x1b[?2026l".encode())
    return frames


def reply():
    """A model's answer in Markdown: headings, paragraphs, lists and code."""
    random = Random(5)
    words = _vocabulary(random, "abcdefghijklmnopqrstuvwxyz", 9)

    def phrase(count):
        forms = random.choices(["{}", "`{}`", "**{}**"], [30, 2, 1], k=count)
        return " ".join(form.format(random.choice(words)) for form in forms)

    def section():
        points = "".join(f"- {phrase(random.randint(5, 14))}\n" for _ in range(4))
        code = "".join("{} = {}({}, 42)\n".format(*random.choices(words, k=3)) for _ in range(5))
        return f"## {phrase(3)}\n\n{phrase(60)}.\n\n{points}\n```python\n{code}```\n\n"

    return "".join(section() for _ in range(12))
