"""Rows outside the block in which known items stand, such as the lead stories above a list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from turbohtml import Element

from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import url_key
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.page_parts import PageParts
from mole_processor.rule_search.row_search import classes_of, line_of

_MOST_LINKS = 3  # in one row

Links = dict[Element, str]  # each with its key


def links_outside(page: Page, rows: Sequence[Element], known: Known, parts: PageParts) -> Links:
    """Those in the page's content that are like the items' links, and are not known to be no item's."""
    inside, context = {link for row in rows for link in (row, *row.select("a"))}, page.context
    urls = {
        link: context.url(link.attr("href")) for link in page.root.select("a[href]") if link not in inside
    }
    alike = {link: url_key(url) for link, url in urls.items() if url and known.is_like_its_links(url)}
    return {
        link: key for link, key in alike.items() if key not in known.other_links and not parts.is_aside(link)
    }


def blocks_around(links: Links, rows: Sequence[Element]) -> Iterator[list[Element]]:
    """For each link, what holds no other and is most like the rows. They come grouped by their parents."""
    held: defaultdict[Element, set[str]] = defaultdict(set)
    for link, key in links.items():
        for each in line_of(link):
            held[each].add(key)
    above = {each for row in rows for each in line_of(row)}
    tags, classes = {row.tag for row in rows}, {name for row in rows for name in classes_of(row)}
    heights = {
        line_of(link).index(row) for row in rows[:5] for link in row.select("a")[:1] if row in line_of(link)
    }
    blocks: defaultdict[object, dict[Element, None]] = defaultdict(dict)
    for link in links:
        own = takewhile(lambda each: len(held[each]) <= _MOST_LINKS and each not in above, line_of(link))
        alike = {
            each: (len(classes_of(each) & classes), height in heights, len(held[each]) == 1)
            for height, each in enumerate(own)
            if each.tag in tags
        }
        if alike:
            row = max(alike, key=alike.__getitem__)
            blocks[row.parent][row] = None
    return (list(block) for block in blocks.values())
