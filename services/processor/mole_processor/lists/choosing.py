"""A page's possible lists: its groups of links, with those that are blocks of one list joined."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mole_processor.lists.groups import Row, group_links
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import Candidate, is_navigation, rate

_MOST_LISTS = 8


class Choice(NamedTuple):
    rows: list[Row]  # in the page's order, one for each URL
    main: Candidate
    score: float


def possible_lists(outline: Outline) -> Iterator[Choice]:
    """The best first."""
    in_menus = {link.page for link in outline.links if link.box.region is Region.MENU}
    links = [link for link in outline.links if link.box.region is not Region.MENU]
    candidates = sorted(
        (rate(rows, outline, in_menus) for rows in group_links(links)), key=lambda each: -each.score
    )
    for _ in range(_MOST_LISTS):
        if not candidates:
            return
        choice, candidates = _join(candidates[0], candidates[1:], outline)
        if choice.rows:
            yield choice


def _join(main: Candidate, others: Sequence[Candidate], outline: Outline) -> tuple[Choice, list[Candidate]]:
    """Also gives the groups that are left."""
    rows: dict[str, Row] = {}
    covered = bytearray(len(outline.anchors))

    def take(taken: Sequence[Row]) -> None:
        for row in taken:
            rows.setdefault(row.link.page, row)
            covered[row.box.first_link : row.box.end_link] = b"\1" * (row.box.end_link - row.box.first_link)

    items = [row for row in main.rows if not is_navigation(row.link, outline)]
    take(items if len(items) * 2 >= len(main.rows) else main.rows)
    shapes = {row.link.target.shape for row in rows.values()}
    score, left = main.score, []
    for other in others:
        new = [row for row in other.rows if not covered[row.link.number] and row.link.page not in rows]
        alike = [
            row for row in new if row.link.target.shape in shapes and not is_navigation(row.link, outline)
        ]
        if other.region is main.region and len(alike) * 2 > len(new) and other.quality >= main.quality * 0.4:
            take(alike)
            score += other.score * len(alike) / len(other.rows)
        else:
            left.append(other)
    return Choice(sorted(rows.values(), key=lambda row: row.link.number), main, score), left
