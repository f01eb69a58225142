"""The page after this one, by the rule `next` or by a link that a feed or an article gives by itself."""

from collections.abc import Iterable

from msgspec import structs

from mole.keys import fingerprint, url_hash
from mole.messages import Job, Offer, Walk
from mole_processor.content.content import Content
from mole_processor.page_reader import Said
from mole_processor.rules.next_page import next_walk
from mole_processor.rules.reading import Reading


def next_of_a_list(job: Job, page: Content, reading: Reading, said: Said, link: str | None) -> Walk | None:
    if not ((reading.kind.next or link) and (said.offers or reading.dropped)):
        return None
    walk, content = job.walk or Walk(), hash_offers(said.offers)
    # Given time, new items may push a whole page down, which then looks like a repeat.
    if walk.visited.count(content) >= (2 if walk.past_seen else 1):
        return None
    return next_page(job, page, reading, said, link, content)


def next_page(
    job: Job, page: Content, reading: Reading, said: Said, link: str | None, content: int
) -> Walk | None:
    """`content` is a hash of what this page gave."""
    if reading.kind.next:
        return next_walk(job, reading, said.for_next, content, page.context)
    walk = job.walk or Walk()
    visited = walk.visited or (url_hash(page.url),)
    if not link or url_hash(link) in visited:
        return None
    return structs.replace(walk, page=walk.page + 1, url=link, visited=(*visited, content, url_hash(link)))


def hash_offers(offers: Iterable[Offer]) -> int:
    return fingerprint(b"".join(sorted(offer.key for offer in offers)))
