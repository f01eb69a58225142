"""Showing why a document matched: the query's words in its text, and a snippet around them."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from mole.documents import Document
from mole.index.query import Query, wanted_words
from mole.index.tokens import without_accents
from mole.text import SOUTHEAST_ASIAN, UNSPACED, one_line

_SNIPPET_LENGTH = 180
_MOST_CHARACTERS = 2000  # of the query's words, since a pattern is slow to compile
_MOST_WORDS = 100  # of a phrase
_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|[{UNSPACED}]")
# A letter of a script that has spaces. Compiling `_LETTER` twice for each word would take seconds.
_SPACED = rf"(?=[^\W_{SOUTHEAST_ASIAN}])[\0-\u1fff]"
_GAP = rf"(?:[^\w{SOUTHEAST_ASIAN}]|_)*+"  # to `re`, a vowel sign or a tone mark is no letter


def match_pattern(query: Query) -> re.Pattern[str]:
    """Finds in text the words that the query asks for, in any of their forms, roughly as the index does."""
    patterns, room = [], _MOST_CHARACTERS
    for term in sorted(wanted_words(query), key=lambda term: -len(term.text.split())):
        if room <= 0:
            break
        forms = [words for form in term.forms if (words := _WORD.findall(form)[:_MOST_WORDS])]
        room -= sum(map(len, term.forms))
        if forms:
            either = "|".join(_GAP.join(map(_with_any_accents, words)) for words in forms)
            start = rf"(?<!{_SPACED})" if re.match(_LETTER, forms[0][0]) else ""
            end = rf"(?:{_SPACED})*" if term.match == "prefix" else rf"(?!{_SPACED})"
            patterns.append(f"{start}(?i:{either}){end if re.match(_LETTER, forms[0][-1]) else ''}")
    return re.compile("|".join(patterns) or "(?!)")


def _with_any_accents(word: str) -> str:
    plain = without_accents(word).lower()
    if not plain.isascii() or len(plain) > _MOST_WORDS:
        return word
    letters = "".join(f"[{letter}{_accented()[letter]}]" for letter in plain)
    return letters if len(plain) == len(word) else f"(?:{word}|{letters})"


@cache
def _accented() -> defaultdict[str, str]:
    letters = defaultdict[str, str](str)
    for letter in map(chr, [*range(0xC0, 0x250), *range(0x1E00, 0x1F00)]):
        if unicodedata.category(letter) == "Ll":
            letters[without_accents(letter)] += letter
    return letters


def snippet(document: Document, pattern: re.Pattern[str]) -> str:
    texts = [text for text in (document.text, document.summary) if text] or [""]
    text, at = next(
        ((text, match.start()) for text in texts if (match := pattern.search(text))), (texts[0], 0)
    )
    start = max(0, at - _SNIPPET_LENGTH // 3)
    if start:
        start = text.find(" ", start, at) + 1 or start
    end = start + _SNIPPET_LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end), 0) or end
    return ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
