"""A document's values as terms: short strings that sort by name, then by type, then by value.

One list of terms stands for any number of fields of any type, and a range of numbers or times is a
range of terms. Both indices store them, so a change here needs a new format.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from mole.documents import Document

CUSTOM = "fields."
BUILT_IN = ("site", "tags", "author", "language", "published_at", "changed_at", "attached_to")
TIMES = ("published_at", "changed_at")
NUMBER, TIME, TEXT = "#", "@", "="

is_time = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII).fullmatch

_LONGEST = 64
_LARGEST_EXPONENT = 499
_COMPLEMENT = str.maketrans("0123456789", "9876543210")


class Span(NamedTuple):
    """The terms from `low` up to `high`, which is left out."""

    low: str
    high: str

    @classmethod
    def only(cls, term: str) -> "Span":
        return cls(term, just_after(term))

    @property
    def is_one_term(self) -> bool:
        return self.high == just_after(self.low)


def just_after(term: str) -> str:
    return term + " "  # no term holds a lower character


def custom_terms(document: Document) -> set[str]:
    return set(_terms([(CUSTOM + name, value) for name, value in document.fields.items()]))


def all_terms(document: Document) -> set[str]:
    return custom_terms(document).union(_terms([(name, getattr(document, name)) for name in BUILT_IN]))


@lru_cache(maxsize=1024)
def prefix(name: str, kind: str) -> str:
    """With the name's length, so that no name can pass for another name and the start of a value."""
    short = _shortened(name.removeprefix(CUSTOM))
    return f"{len(short)}{'.' if name.startswith(CUSTOM) else ':'}{short}{kind}"


def text_term(name: str, text: str) -> str:
    return prefix(name, TEXT) + _shortened(text)


def number_term(name: str, number: float) -> str:
    return prefix(name, NUMBER) + sortable(Decimal(repr(number) if isinstance(number, float) else number))


def sortable(number: Decimal) -> str:
    """A sign, an exponent and the digits. Unlike a float, it tells long ids apart."""
    if not number:
        return "o"
    exponent = min(max(number.adjusted(), -_LARGEST_EXPONENT), _LARGEST_EXPONENT) + _LARGEST_EXPONENT
    digits = f"{exponent:03}" + "".join(map(str, number.as_tuple().digits[:_LONGEST])).rstrip("0")
    # The last mark puts -1.2 after -1.25.
    return f"p{digits}" if number > 0 else f"n{digits.translate(_COMPLEMENT)}:"


def _terms(pending: list[tuple[str, Any]]) -> Iterator[str]:
    while pending:
        name, value = pending.pop()
        if isinstance(value, str):
            yield prefix(name, TIME) + value if is_time(value) else text_term(name, value)
        elif isinstance(value, bool):
            yield text_term(name, str(value).lower())
        elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            yield number_term(name, value)
        elif isinstance(value, list):
            pending += [(name, each) for each in value]
        elif isinstance(value, dict):
            pending += [(f"{name}.{key}", each) for key, each in value.items()]


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST and text.isprintable() and not text.startswith("~"):
        return text
    return "~" + hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()
