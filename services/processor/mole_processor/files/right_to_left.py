"""Arabic and Hebrew in the order of reading. A PDF has only where glyphs stand, and PDFium often errs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # without Arabic digits
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
# These match a line's directions: R and L for letters, N for digits, and anything else for itself.
_LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[^R]*[LN])?|N+(?:[.,:/-]N+)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_OPENING = re.compile(r"(?<!\S)[)\]](?=\w)")
_CLOSING = re.compile(r"(?<=\S)[(\[](?!\w)")
_MIRRORED = {"(": ")", ")": "(", "[": "]", "]": "["}
_SPACE = 0.15  # of a line's height


class Glyph(NamedTuple):
    text: str
    left: float
    right: float


def in_reading_order(glyphs: Sequence[Glyph], height: float) -> str:
    letters = list(_from_the_left(glyphs, height))
    directions = _directions(letters)
    is_from_the_right = directions.count("R") >= directions.count("L") / 2
    for start, end in [(0, len(letters))] if is_from_the_right else _spans(_RIGHT_TO_LEFT_RUN, directions):
        run = letters[start:end]
        for first, last in _spans(_LEFT_TO_RIGHT_RUN, directions[start:end]):
            run[first:last] = reversed(run[first:last])
        letters[start:end] = reversed(run)
    # Some files name a bracket by its shape, and some by its meaning.
    text = _OPENING.sub(lambda bracket: _MIRRORED[bracket[0]], "".join(letters))
    return _CLOSING.sub(lambda bracket: _MIRRORED[bracket[0]], text)


def _from_the_left(glyphs: Sequence[Glyph], height: float) -> Iterator[str]:
    """Each letter with its vowel marks, and the spaces. Within a word, gaps mean nothing."""
    pieces: list[list[Glyph]] = []  # words, and each sign apart
    for is_a_word, run in groupby(glyphs, lambda each: unicodedata.category(each.text)[0] in "LMN"):
        drawn = list(filter(_is_drawn, run))
        pieces += [drawn] if is_a_word else [[each] for each in drawn]
    pieces.sort(key=lambda piece: fmean(map(_middle, piece)))
    for before, piece in pairwise([[], *pieces]):
        gap = min(each.left for each in piece) - max((each.right for each in before), default=math.inf)
        if gap > _SPACE * height or (before and before[0].text.isalpha() and piece[0].text.isalpha()):
            yield " "
        yield from _letters_of(piece)


def _letters_of(word: Sequence[Glyph]) -> list[str]:
    bases = sorted([each for each in word if not unicodedata.combining(each.text)] or word[:1], key=_middle)
    letters = [base.text for base in bases]
    for mark in (each for each in word if each not in bases):
        distances = [abs(_middle(base) - _middle(mark)) for base in reversed(bases)]
        letters[-1 - distances.index(min(distances))] += mark.text
    return letters


def _is_drawn(glyph: Glyph) -> bool:
    return glyph.text.isprintable() and glyph.text != " "


def _middle(glyph: Glyph) -> float:
    return (glyph.left + glyph.right) / 2


def _directions(letters: Sequence[str]) -> str:
    firsts = (letter[0] for letter in letters)
    return "".join(
        "R" if RIGHT_TO_LEFT.match(each) else "N" if each.isdigit() else "L" if each.isalpha() else each
        for each in firsts
    )


def _spans(pattern: re.Pattern[str], directions: str) -> list[tuple[int, int]]:
    return [run.span() for run in pattern.finditer(directions)]
