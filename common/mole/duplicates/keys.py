"""The keys by which a document's copies are looked up. Alerts store them, so they must not change."""

from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

from mole.duplicates.words import Words, shingles

_SHINGLE = 5
_OF_THE_TEXT, _OF_THE_FACTS = 12, 4
FEWEST_WORDS = 8


def lookup_keys(words: Words) -> tuple[int, ...]:
    """At most 22 signed 64-bit integers, of which copies share some. Too short a text has none.

    They are bottom-k MinHash sketches. Notices with one template share those of the text, so there are
    also sketches of the names and of the numbers, and hashes of the title and of the whole.
    """
    written, folded = words.written, words.folded
    if len(folded) < FEWEST_WORDS:
        return ()
    facts = [at for at, word in enumerate(written) if at and (word[0].isdigit() or word != folded[at])]
    numbers = [at for at in facts if not written[at].isalpha()]
    names = [at for at in facts if written[at].isalpha()]
    title = " ".join(words.title)
    keys = [
        *_smallest(map(" ".join, shingles(folded, _SHINGLE)), _OF_THE_TEXT),
        *_smallest((" ".join(folded[at - 1 : at + 3]) for at in numbers), _OF_THE_FACTS),
        *_smallest((" ".join(folded[at - 1 : at + 3]) for at in names), _OF_THE_FACTS),
        *_smallest([f"{title}\n{' '.join(folded)}", *filter(None, [title])], 2),
    ]
    return tuple(key - 2**63 for key in dict.fromkeys(keys))


def _smallest(texts: Iterable[str], count: int) -> list[int]:
    return sorted(set(map(xxh3_64_intdigest, map(str.encode, texts))))[:count]
