"""RSS's `ttl`: for how long a feed may be kept before it is asked for again."""

import re

_TTL = re.compile(r"<ttl>\s*(?:<!\[CDATA\[\s*)?([0-9]{1,9})(?:\s*\]\]>)?\s*</ttl>")


def read_ttl(text: str) -> float | None:
    """In seconds. It stands before the items or after them, and one among them is part of a story."""
    first, last = text.find("<item"), text.rfind("</item>")
    found = _TTL.search(text, 0, first) or _TTL.search(text, last) if 0 <= first < last else _TTL.search(text)
    return 60 * int(found[1]) if found else None
