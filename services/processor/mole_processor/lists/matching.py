"""The items of a source with `match`: every link outside the menus that it fits."""

import re

from mole_processor.lists.boxes import Link
from mole_processor.lists.choosing import in_order
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import RatedRow, rated_groups


def matching_rows(outline: Outline, match: str) -> list[RatedRow]:
    links = [link for link in outline.links if re.search(match, link.url) and _may_be_an_item(link)]
    # An item's picture often links to a larger one, under the item's own address.
    links = [link for link in links if not link.target.is_a_picture] or links
    rows: dict[str, RatedRow] = {}
    for group in rated_groups(links, outline):
        for row in group.rows:
            if row.link.page not in rows or row.naming > rows[row.link.page].naming:
                rows[row.link.page] = row
    return in_order(rows.values())


def _may_be_an_item(link: Link) -> bool:
    region = link.box.region
    is_in_the_content = region <= Region.HEADER or (region <= Region.NAMED_ASIDE and link.is_a_heading)
    return is_in_the_content and not (link.target.is_a_further_page or link.target.passes_on_a_url)
