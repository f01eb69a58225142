"""Finding the copies of one document, by searching the index for a few of its phrases."""

import re
from itertools import pairwise

from mole.documents import Document
from mole.duplicates.comparison import are_copies
from mole.duplicates.words import Words
from mole.index import MOST_HITS, Filter, Index
from mole.index.query import Term, all_of, any_of
from mole.text import UNSPACED

_WORD = rf"[^\W_{UNSPACED}]+"
_PHRASE = re.compile(rf"(?<!\S)(?=({_WORD} {_WORD} {_WORD})(?!\w))|([{UNSPACED}]{{6}})")
_PARTS, _WITH_NUMBERS, _LONGEST_TITLE = 6, 2, 200
_FIRST_BATCH = 30


def find_copies(index: Index, document: Document, where: Filter, most: int = MOST_HITS) -> list[Document]:
    """Those that the filter admits. It reads on, up to `most` hits, for as long as they are often copies."""
    if not (phrases := _phrases(document)):
        return []
    where = where._replace(query=all_of([where.query, any_of(phrases)]))
    words, copies, offset = Words(document), [], 0
    while offset < most:
        limit = min(max(_FIRST_BATCH, 3 * offset), most - offset)
        hits = index.search(where, limit, offset)
        found = [hit for hit in hits if hit.id != document.id and are_copies(words, Words(hit))]
        copies += found
        if len(hits) < limit or 4 * len(found) < limit:
            break
        offset += limit
    return copies


def _phrases(document: Document) -> list[Term]:
    """From each part of the text, the one with the longest words, which are rare and so quick to find.

    The title and the numbers put a notice's copies before the others that have its template.
    """
    text = document.text or document.summary or ""
    if not (found := [spaced or unspaced for spaced, unspaced in _PHRASE.findall(text)] or text.split()):
        return []
    bounds = sorted({len(found) * part // _PARTS for part in range(_PARTS + 1)})
    chosen = [max(found[start:end], key=_shortest_word) for start, end in pairwise(bounds)]
    chosen += sorted(filter(re.compile(r"\d").search, found), key=_shortest_word)[-_WITH_NUMBERS:]
    terms = [Term(phrase) for phrase in chosen]
    if document.title and len(document.title) <= _LONGEST_TITLE:
        terms.append(Term(document.title, field="title"))
    return [term for term in terms if any(map(str.isalnum, term.text))]


def _shortest_word(phrase: str) -> int:
    return min(map(len, phrase.split()))
