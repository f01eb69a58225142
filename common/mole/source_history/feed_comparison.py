"""Whether a feed carries the items of the page that names it. No I/O."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from mole.keys import fingerprint
from mole.link_tokens import opaque_parameters, without_parameters
from mole.messages import Offer
from mole.rows import stem_of, unpack_row
from mole.url_variants import bare_address, folder_of

_MOST_ROWS, _MOST_ENTRIES = 100, 300
_LEAST_SHARED = 0.6  # of the shorter of the two
_MOST_FOREIGN = 0.2  # of the shared
_SHORTEST_STEM = 8
_NO_LETTERS = re.compile(r"[\W_]+")


class RowMark(Struct, frozen=True, array_like=True):
    """What a row is recognised by, in a few bytes."""

    link: int
    title: int | None
    cut_at: int | None  # the length of its title, if that is cut off
    identity: int  # outlasts a token in its link


class Comparison(NamedTuple):
    carries: bool
    shared: frozenset[int]  # the places of the rows that the feed has
    summary: str


def link_mark(url: str) -> int:
    """Without the host, since feeds often name their site in another way."""
    return _hash(bare_address(url))


def link_of(offer: Offer) -> str:
    link: str = unpack_row(offer.row).fields.get("url") or offer.url or ""
    return link


def mark_rows(rows: Sequence[Offer]) -> tuple[RowMark, ...]:
    marks = list(map(_mark, rows[:_MOST_ROWS]))
    counts = Counter(mark.identity for mark in marks)
    return tuple(
        mark if counts[mark.identity] == 1 else structs.replace(mark, identity=mark.link) for mark in marks
    )


def compare(rows: Sequence[RowMark], entries: Sequence[Offer]) -> Comparison:
    """Either may be longer than the other, and the feed may lag."""
    links = [link_of(entry) for entry in entries[:_MOST_ENTRIES]]
    by_link = {link_mark(link): place for place, link in enumerate(links) if link}
    pairs = _pairs_by_title(rows, entries[:_MOST_ENTRIES]) | {
        place: by_link[row.link] for place, row in enumerate(rows) if row.link in by_link
    }
    shared = set(pairs.values())
    if not shared or len(shared) < _LEAST_SHARED * min(len(rows), len(links)):
        return Comparison(False, frozenset(), f"has {len(shared) or 'none'} of the page's {len(rows)} items")
    last_row, last_entry = max(pairs), max(shared)
    foreign = {place for place in range(last_entry) if place not in shared}
    # Past the last item that they share, only one of them can go on.
    foreign.update(range(last_entry + 1, min(len(links), last_entry + len(rows) - last_row)))
    if len(folders := {folder_of(links[place]) for place in shared if links[place]}) == 1:
        foreign.update(place for place, link in enumerate(links) if link and folder_of(link) not in folders)
    if len(foreign) > _MOST_FOREIGN * len(shared):
        return Comparison(False, frozenset(), "has other items beside the page's")
    return Comparison(True, frozenset(pairs), "carries the page's items")


def _mark(row: Offer) -> RowMark:
    title = _title_of(row)
    letters = _letters(title)
    is_cut = stem_of(title) and len(letters) >= _SHORTEST_STEM
    link = link_of(row)
    tokens = opaque_parameters(link)
    identity = _hash(f"{without_parameters(link, tokens)} {letters}") if tokens else link_mark(link)
    return RowMark(
        link_mark(link), _hash(letters) if letters else None, len(letters) if is_cut else None, identity
    )


def _pairs_by_title(rows: Sequence[RowMark], entries: Sequence[Offer]) -> dict[int, int]:
    """For links that lead through a tracker. A title that repeats says nothing."""
    titles, counts = [_letters(_title_of(entry)) for entry in entries], Counter(row.title for row in rows)
    pairs = {}
    for length in {row.cut_at for row in rows}:
        hashes = [_hash(title[:length]) for title in titles]
        for place, row in enumerate(rows):
            if (
                row.title is not None
                and row.cut_at == length
                and counts[row.title] == hashes.count(row.title) == 1
            ):
                pairs[place] = hashes.index(row.title)
    return pairs


def _title_of(offer: Offer) -> str:
    title: str = unpack_row(offer.row).fields.get("title", "")
    return title


def _letters(title: str) -> str:
    return _NO_LETTERS.sub("", title.casefold())


def _hash(text: str) -> int:
    return fingerprint(text) & 0xFFFF_FFFF
