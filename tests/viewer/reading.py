"""What a reader shows."""

NUMBERED = "".join(f"line {number}\n" for number in range(1, 101))


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def texts(reader):
    return [
        "".join(text for text, _ in row.pieces) for row in reader.frame().rows if row.kind != "rule"
    ]


def having(reader, role):
    return [text for row in reader.frame().rows for text, its in row.pieces if role in its.split()]


def select(reader, down, count):
    reader.move(down)
    reader.select(True)
    reader.move(count - 1)
