"""Whether a link is within its crawl's bounds. No I/O."""

from mole.messages import CrawlState
from mole.spec.model import Source
from mole.units import count_of

_MOST_CALENDAR_STEPS = 3


def bound_passed(
    source: Source, kind: str, url: str, crawl_state: CrawlState, pages_left: int | None
) -> str | None:
    """Why the link is not fetched, or None if it may be."""
    if not ((crawl := source.crawling) and source.crawls_with(kind)):
        return "its source no longer crawls with this kind"
    if crawl_state.is_forbidden and source.robots:
        return "robots.txt forbids it"
    if crawl_state.depth > crawl.depth:
        return f'it is {count_of(crawl_state.depth, "link")} from the start, and "depth" is {crawl.depth}'
    if crawl_state.calendar_steps > _MOST_CALENDAR_STEPS:
        return f"it seems to be a calendar's page, after {_MOST_CALENDAR_STEPS} others in a row"
    if not pages_left:
        return f'the crawl has reached "max_pages" ({crawl.max_pages:,})'
    return None if crawl.admits(url) else '"include" or "exclude" leaves it out'
