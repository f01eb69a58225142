"""How much a text says, in any script."""


def size_of(text: str) -> int:
    """In letters. A character of three bytes, such as a Chinese one, says as much as three."""
    return len(text) if text.isascii() else len(text) + 2 * max(0, len(text.encode()) - 2 * len(text))
