"""Making crawled text safe to store and to print."""

import re

# Control characters would reach terminals, PostgreSQL refuses NUL, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def printable(text: str) -> str:
    """The text without control characters, but for tabs and line feeds."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(printable(line).split())
