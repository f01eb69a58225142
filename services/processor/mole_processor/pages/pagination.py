"""The page after this one, by the rule `next` or by a link that a feed or an article gives by itself."""

from collections.abc import Iterable

from msgspec import structs

from mole.keys import fingerprint, url_hash
from mole.messages import Offer, PageCursor
from mole_processor.content.content import Content
from mole_processor.page_reader import PageResult
from mole_processor.rules.next_page import next_cursor
from mole_processor.rules.rule_run import RuleRun


def next_of_a_list(page: Content, run: RuleRun, result: PageResult, link: str | None) -> PageCursor | None:
    if not ((run.kind.next or link) and (result.offers or run.dropped)):
        return None
    cursor, content = run.cursor, hash_offers(result.offers)
    # Given time, new items may push a whole page down, which then looks like a repeat.
    if cursor.visited.count(content) >= (2 if cursor.past_seen else 1):
        return None
    return next_page(page, run, result, link, content)


def next_page(
    page: Content, run: RuleRun, result: PageResult, link: str | None, content: int
) -> PageCursor | None:
    """`content` is a hash of what this page gave."""
    if run.kind.next:
        return next_cursor(run, result.for_next, content, page.context)
    cursor = run.cursor
    visited = cursor.visited or (url_hash(page.url),)
    if not link or url_hash(link) in visited:
        return None
    return structs.replace(
        cursor, page=cursor.page + 1, url=link, visited=(*visited, content, url_hash(link))
    )


def hash_offers(offers: Iterable[Offer]) -> int:
    return fingerprint(b"".join(sorted(offer.key for offer in offers)))
