"""How similar two texts are, in any language."""

import re

from mole.text import UNSPACED, visible

# Scripts that have no spaces are cut into overlapping pairs of characters.
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|((?:[^\W_{UNSPACED}]++|[\u0900-\u0dff])+)")
_SHORTEST_WORD, _STEM = 4, 5
_PHRASE = 3  # words
_MOST_COMPARED = 20_000  # characters
_SHARED_PHRASES = 0.2


def words_of(text: str) -> list[str]:
    return [pair or word for pair, word in _WORD.findall(visible(text[:_MOST_COMPARED]).casefold())]


def keywords_of(text: str) -> set[str]:
    """The starts of its longer words, which inflection tends to spare."""
    return {word[:_STEM] for word in words_of(text) if len(word) >= _SHORTEST_WORD or word[0] >= "\u0e00"}


def are_similar_titles(known: str, shown: str) -> bool:
    """A page may add its section and its site to the title."""
    if known == shown:
        return True
    words, others = set(words_of(known)), set(words_of(shown))
    shared = len(words & others)
    return shared > 0 and shared >= 0.6 * len(words) and shared >= 0.25 * len(others)


def share_phrases(one: str, other: str) -> bool:
    """Whether a fair part of the shorter text stands in the longer."""
    phrases, others = _phrases_of(one), _phrases_of(other)
    return one == other or len(phrases & others) > _SHARED_PHRASES * min(len(phrases), len(others))


def _phrases_of(text: str) -> set[tuple[str, ...]]:
    words = words_of(text)
    return set(zip(*(words[start:] for start in range(_PHRASE)), strict=False))
