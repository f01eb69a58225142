"""A text's letters, and how much they say, in any script."""

import re

_NOT_A_LETTER = re.compile(r"[\W_]+")


def letters_of(text: str) -> str:
    """With its digits, and in one case, for comparing texts."""
    return _NOT_A_LETTER.sub("", text).casefold()


def size_of(text: str) -> int:
    """In letters. A character of three bytes, such as a Chinese one, says as much as three."""
    return len(text) if text.isascii() else len(text) + 2 * max(0, len(text.encode()) - 2 * len(text))
