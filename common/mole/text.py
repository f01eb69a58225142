"""Making crawled text safe to store and to print."""

import re

# Control characters would reach terminals, PostgreSQL refuses NUL, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
_ASCII_CONTROLS = bytes(code for code in range(128) if _UNPRINTABLE.match(chr(code)))
INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\ufeff]")  # pasted along with a URL
# Unicode's format characters, but for those that are drawn or that shape their neighbours, such as joiners.
_FORMAT = (
    "\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff\ufff9-\ufffb"
    "\U000e0001\U000e0020-\U000e007f"
)
_ANY_FORMAT = re.compile(f"[{_FORMAT}]")
# A region's flag is spelled in tag characters.
_FLAG_OR_FORMAT = re.compile(
    "(\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f)"
    f"| [{_FORMAT}]++(?= |$)|^[{_FORMAT}]++ ?|[{_FORMAT}]++",
    re.MULTILINE,
)
# Scripts that are written without spaces. The index's tokens depend on these, so a change needs a migration.
_CJK = (
    "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff"
    "\U00020000-\U000323af"
)
# The letters and marks of Thai, Lao, Burmese and Khmer.
SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1780-\u17d3"
UNSPACED = _CJK + SOUTHEAST_ASIAN
# In text, these controls are Windows' quotes and dashes, which some program has taken for Latin-1.
WINDOWS_CHARACTERS = {chr(code): bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def printable(text: str) -> str:
    """The text without control characters, but for tabs and line feeds."""
    if text.isascii() and len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
        return text
    return _UNPRINTABLE.sub(lambda control: WINDOWS_CHARACTERS.get(control[0], ""), text)


def visible(text: str) -> str:
    """The text without soft hyphens, direction marks and the like, which split words or disguise them."""
    if text.isascii() or not _ANY_FORMAT.search(text):
        return text
    return re.sub(r"\n\n\n+", "\n\n", _FLAG_OR_FORMAT.sub(r"\1", text)).strip()


def one_line(text: str) -> str:
    line = text.strip()
    if "  " not in line and line.isprintable():
        return line
    line = " ".join(line.split())
    return line if line.isprintable() else " ".join(printable(line).split())


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
