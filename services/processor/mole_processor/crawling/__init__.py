"""What a crawl makes of a page: which links to take, and whether the page is to be stored."""

from collections.abc import Sequence
from typing import NamedTuple

from mole.errors import PageError
from mole.messages import Job, Lead, Offer
from mole.page_request import PageRequest
from mole.spec.model import Source
from mole.urls import canonical
from mole_processor.content import Content
from mole_processor.crawling.directives import canonical_link, robots_directives
from mole_processor.crawling.links import links_of
from mole_processor.crawling.relevance import Topic
from mole_processor.crawling.traps import is_a_trap, looks_like_a_calendar
from mole_processor.discovery.pages import may_be_a_page, site_of


class Crawled(NamedTuple):
    offers: tuple[Offer, ...] = ()
    withheld: str | None = None  # why it gives no document


def read_crawled(views: Sequence[Content], robots_tags: Sequence[str], job: Job, source: Source) -> Crawled:
    """`views` are the page, or its states that a browser has kept, before any rule has touched them."""
    page, crawl = views[-1], source.crawling
    assert crawl is not None and job.url is not None
    is_a_start, site = not (job.trail and job.trail.depth), site_of(page.url)
    if not is_a_start and site != site_of(job.url):
        return Crawled(withheld="it redirects to another site")
    if page.is_binary or page.format != "html":
        if is_a_start:
            raise PageError(
                'it is not a web page, so there are no links to crawl. For a feed, leave out "crawl"'
            )
        return Crawled(withheld="it is not a web page")

    def may_take(url: str) -> bool:
        return (
            site_of(url) == site and may_be_a_page(url) and crawl.admits(url) and not is_a_trap(url, page.now)
        )

    request, itself = PageRequest(source, job.kind), {canonical(page.url), canonical(job.url)}
    directives = robots_directives(page.tree, robots_tags)
    withheld = 'it says "noindex"' if "noindex" in directives else None
    leads: dict[str, Lead] = {}
    named = None if withheld or (job.trail and job.trail.named_by) else canonical_link(page)
    if named and canonical(named) not in itself and may_take(named):
        withheld = f"its canonical page is {named}"
        leads[named] = Lead(1, looks_like_a_calendar(named), is_canonical=True)
    topic = Topic.of(source.topic)
    for view in () if "nofollow" in directives else views:
        relevance = topic.relevance_of(view.tree) if topic else 0
        for url, label in links_of(view, with_labels=bool(topic)).items():
            if url not in leads and may_take(url) and canonical(url) not in itself:
                leads[url] = Lead(
                    topic.promise_of(label, url, relevance) if topic else 0, looks_like_a_calendar(url)
                )
    return Crawled(
        tuple(Offer(request.key(url), job.kind, url, lead=lead) for url, lead in leads.items()), withheld
    )
