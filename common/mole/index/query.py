"""What a person typed into search, and the snippet that shows why a document matched."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from mole.documents import Document
from mole.text import SOUTHEAST_ASIAN, UNSPACED, one_line

_SNIPPET_LENGTH = 180
# A character can be a clause for each of three fields, and a search server takes 1,024 clauses.
_MOST_CHARACTERS = 300
_LETTER = rf"[^\W_{UNSPACED}]"
# A letter of a script that has spaces. Compiling `_LETTER` twice for each word would take seconds.
_SPACED = rf"(?=[^\W_{SOUTHEAST_ASIAN}])[\0-\u1fff]"
_GAP = rf"(?:[^\w{SOUTHEAST_ASIAN}]|_)*+"  # to `re`, a vowel sign or a tone mark is no letter


def parse_query(query: str) -> list[str]:
    """Each quoted phrase and each other word. No other character has a meaning.

    A query with no word gives no phrases. It should find nothing, though to an index that means the newest.
    """
    found = re.findall(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)', one_line(query))
    return list(filter(_has_word, dict.fromkeys(quoted or word for quoted, word in found)))


def in_batches(phrases: Sequence[str]) -> list[list[str]]:
    """At least one batch, and each fits one request to a search server."""
    batches: list[list[str]] = [[]]
    for piece in dict.fromkeys(chain.from_iterable(map(_pieces, phrases))):
        if sum(map(len, batches[-1])) + len(piece) > _MOST_CHARACTERS:
            batches.append([])
        batches[-1].append(piece)
    return batches


def _pieces(phrase: str) -> Iterable[str]:
    """Those of a long phrase overlap by half, so that every word must still stand between its neighbours."""
    if len(phrase) <= _MOST_CHARACTERS:
        return [phrase]
    half = _MOST_CHARACTERS // 2
    halves = re.findall(rf"(?s).{{1,{half}}}(?=[\s!-/:-@{UNSPACED}]|\Z)|.{{{half}}}", phrase)
    return filter(_has_word, map("".join, pairwise(halves)))


def _has_word(text: str) -> bool:
    return re.search(r"[^\W_]", text) is not None


def match_pattern(phrases: Sequence[str]) -> re.Pattern[str]:
    """Finds the phrases in text, roughly as the index does. Only the first, since it is slow to compile."""
    patterns = []
    for phrase in in_batches(phrases)[0]:
        words = re.findall(rf"{_LETTER}+|[{UNSPACED}]", phrase)
        bounded = (
            rf"(?<!{_SPACED})(?i:{word})(?!{_SPACED})" if re.match(_LETTER, word) else word for word in words
        )
        patterns.append(_GAP.join(bounded))
    return re.compile("|".join(filter(None, patterns)) or "(?!)")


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
