"""The names of encodings."""

import codecs

import webencodings

UTF8 = "utf-8"
WESTERN = "windows-1252"

# Servers also use the names that Java, Python and Windows have. The keys are Python's.
_BY_CODEC = {
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp950": "big5",
    "big5hkscs": "big5",
    "cp874": "tis-620",
}


def encoding_named(label: str | None) -> str | None:
    """The Encoding Standard's name for it, or None if it is not one that a page can be read in."""
    if not label or not label.isascii():
        return None
    if not (encoding := webencodings.lookup(label)):
        try:
            codec = codecs.lookup(label).name
        except (LookupError, ValueError):
            return None
        encoding = webencodings.lookup(_BY_CODEC.get(codec, codec.replace("_", "-")))
    if not encoding or encoding.name == "replacement":
        return None
    return WESTERN if encoding.name == "x-user-defined" else str(encoding.name)
