"""Shortening a text for a message, between words where it can."""


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    space = text.rfind(" ", most * 3 // 4, most)
    return text[: space if space > 0 else max(most - 1, 0)].rstrip() + "…"
