"""How much a group of links looks like a page's list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from mole_processor.lists.groups import HEADLINE, Row
from mole_processor.lists.outline import Link, Outline
from mole_processor.lists.regions import Region

_FULL_TITLE, _FULL_ROW = 50, 150
_BY_REGION = {Region.CONTENT: 1.0, Region.SIDEBAR: 0.2, Region.MENU: 0.02}


@dataclass(slots=True, eq=False)
class Candidate:
    rows: list[Row]
    region: Region
    quality: float  # of its average row
    score: float
    dated: float  # a share of the rows, as is the next
    titled: float


def is_navigation(link: Link, outline: Outline) -> bool:
    target = link.target
    if target.host != outline.target.host:
        return target.is_a_picture
    return target.is_a_further_page or target.is_a_listing or target.is_a_front_page or target.is_a_picture


def rate(rows: Sequence[Row], outline: Outline, in_menus: set[str]) -> Candidate:
    count = len(rows)
    labels = Counter(row.link.label for row in rows)
    pages = len({row.link.page for row in rows})
    worth, dated, titled = [], 0, 0
    for place, (link, box) in enumerate(rows):
        start, end, dates = box.start, box.end, box.end_date - box.first_date
        if place + 1 < count and (after := rows[place + 1].box).parent is box.parent:
            end, dates = after.start, after.first_date - box.first_date
        title = link.box.size if labels[link.label] <= max(1, count // 3) else 0
        if not any(map(str.isalpha, link.label)):
            title = min(title, 6)
        rest = end - start - link.box.size
        is_dated = dates > link.box.end_date - link.box.first_date or (dates > 0 and title >= HEADLINE)
        is_titled = title >= HEADLINE or (link.is_a_heading and title > 0)
        dated, titled = dated + is_dated, titled + is_titled
        target = link.target
        of_link = 0.25 + min(title, _FULL_TITLE) / _FULL_TITLE + 0.5 * (link.is_a_heading and title > 0)
        of_link += 1.5 * target.is_a_document + 0.25 * target.names_one_thing
        of_row = 0.5 + min(rest, _FULL_ROW) / _FULL_ROW + is_dated
        value = of_link * of_row
        if is_navigation(link, outline):
            value *= 0.1
        elif link.page in in_menus and not is_dated:
            value *= 0.5
        worth.append(value)
    region = Counter(row.link.box.region for row in rows).most_common(1)[0][0]
    quality = fmean(worth)
    score = quality * pages**0.8 * _BY_REGION[region] * (0.5 if pages == 1 else 1)
    return Candidate(list(rows), region, quality, score, dated / count, titled / count)
