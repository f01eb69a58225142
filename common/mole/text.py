"""Making crawled text safe to store and to print."""

import re

# Control characters would reach terminals, PostgreSQL refuses NUL, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
_ASCII_CONTROLS = bytes(code for code in range(128) if _UNPRINTABLE.match(chr(code)))
_ASCII_UNPRINTABLE = _ASCII_CONTROLS + b"\t\n"
INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\ufeff]")  # pasted along with a URL
# In text, these controls are Windows' quotes and dashes, which some program has taken for Latin-1.
WINDOWS_CHARACTERS = {chr(code): bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def printable(text: str) -> str:
    """The text without control characters, but for tabs and line feeds."""
    if text.isascii() and len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
        return text
    return _UNPRINTABLE.sub(lambda control: WINDOWS_CHARACTERS.get(control[0], ""), text)


def one_line(text: str) -> str:
    line = text.strip()
    if "  " not in line and _is_printable(line):
        return line
    line = " ".join(line.split())
    return line if line.isprintable() else " ".join(printable(line).split())


def _is_printable(text: str) -> bool:
    """As `str.isprintable`, which takes twice as long over ASCII."""
    if not text.isascii():
        return text.isprintable()
    return len(text.encode().translate(None, _ASCII_UNPRINTABLE)) == len(text)
