"""Joining the lines of a paragraph that was broken to fit a page."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mole.text import UNSPACED, printable

BROKEN_WORD = "\ufffe"  # a hyphen at a line's end, as PDFium marks it

# Korean has spaces between its words.
_NO_SPACE = re.compile(f"(?![\uac00-\ud7a3])[{UNSPACED}\u3000-\u303f\uff00-\uff65]")
_HYPHEN_AT_END = re.compile(r"[^\W\d_][-\u2010]$")
_BROKEN = re.compile(rf"(?<!\w)(\w*+){BROKEN_WORD}(?=(\w*))")
_LINE_END = re.compile(r"\r+\n|[\r\f]")
_WORD = re.compile(r"\w+(?:-\w+)*")
_STARTS_OF_COMPOUNDS = frozenset({"self", "non", "well", "half", "cross", "third", "twenty", "thirty"})
_ENDS_OF_COMPOUNDS = frozenset({"based", "related", "owned", "known", "term", "year", "free", "and", "und"})
_WRAPPED_AT = range(40, 121)  # in columns


def is_unspaced(character: str) -> bool:
    return bool(_NO_SPACE.match(character))


def continued(line: str, following: str) -> str:
    """The line, with the end that it needs for the following one to be put after it."""
    if line.endswith((BROKEN_WORD, "\xad")) or _HYPHEN_AT_END.search(line[-2:]):
        return line[:-1] + BROKEN_WORD
    is_glued = is_unspaced(line[-1]) or is_unspaced(following[0]) or line[-2:].lstrip()[1:] in ("-", "/", "—")
    return line if is_glued else f"{line} "


def with_whole_words(text: str) -> str:
    """A hyphen at a line's end stays if it is part of the word, as the rest of the text may show."""
    if BROKEN_WORD not in text:
        return text
    words = set(_WORD.findall(text.lower()))

    def mend(broken: re.Match[str]) -> str:
        start, end = broken[1].lower(), broken[2].lower()
        if start + end in words and start and end:
            return broken[1]
        is_a_compound = (
            f"{start}-{end}" in words
            or start in _STARTS_OF_COMPOUNDS
            or end in _ENDS_OF_COMPOUNDS
            or not (start[-1:].isalpha() and end[:1].isalpha())
            or (broken[2][0].isupper() != broken[1][-1].isupper())
        )
        return broken[1] + "-" * is_a_compound

    return _BROKEN.sub(mend, text)


def unwrapped_text(text: str) -> str:
    """For plain text. A line end stays unless it plainly falls within a sentence."""
    text = printable(_LINE_END.sub("\n", text)).replace(BROKEN_WORD, "")
    return with_whole_words("".join(_unwrapped(text.strip().split("\n"))))


def _unwrapped(lines: list[str]) -> Iterator[str]:
    for line, following in pairwise(lines):
        goes_on = (end := line.rstrip()) and following and _goes_on(end, following)
        yield continued(end, following) if goes_on else f"{line}\n"
    yield lines[-1]


def _goes_on(line: str, following: str) -> bool:
    if "\t" in line or "   " in line.lstrip():  # a table
        return False
    if is_unspaced(line[-1]):
        return 2 * len(line) in _WRAPPED_AT and line[-1] not in "。！？：；" and is_unspaced(following[0])
    is_prose = len(line) in _WRAPPED_AT and line.count(" ") >= 5 and (line[-1].isalpha() or line[-1] == ",")
    return (is_prose or bool(_HYPHEN_AT_END.search(line[-2:]))) and following[0].islower()
