"""What a person typed into search, and the snippet that shows why a document matched."""

import re
from collections.abc import Sequence

from mole.documents import Document
from mole.errors import BadInput
from mole.index.cjk import CJK
from mole.text import one_line

_SNIPPET_LENGTH = 180


def parse_query(query: str) -> list[str]:
    """Each quoted phrase and each other word. No other character has a meaning."""
    found = re.findall(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)', one_line(query))
    phrases = [quoted or word for quoted, word in found if re.search(r"[^\W_]", quoted or word)]
    if not phrases:
        raise BadInput("the query holds no word to search for.")
    return phrases


def match_pattern(phrases: Sequence[str]) -> re.Pattern[str]:
    """Finds the phrases in text, roughly as the index does."""
    letter = rf"[^\W_{CJK}]"
    patterns = []
    for phrase in phrases:
        words = re.findall(rf"{letter}+|[{CJK}]", phrase)
        bounded = (rf"(?<!{letter}){word}(?!{letter})" if re.match(letter, word) else word for word in words)
        patterns.append(r"[\W_]*".join(bounded))
    return re.compile("|".join(patterns), re.IGNORECASE)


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
