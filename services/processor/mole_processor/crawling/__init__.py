"""What a crawl makes of a page: which links to take, and whether the page is to be stored."""

from collections.abc import Sequence

from mole.errors import PageError
from mole.messages import CrawlLink, CrawlState, Offer, Withheld
from mole.requests.page_request import PageRequest
from mole.units import count_of
from mole.urls import canonical
from mole_processor.content.content import Content
from mole_processor.content.html_tree import parse_html
from mole_processor.crawling.directives import canonical_link, robots_directives
from mole_processor.crawling.links import links_of
from mole_processor.crawling.relevance import link_score, relevance_of
from mole_processor.crawling.traps import date_in, is_a_trap
from mole_processor.discovery.link_filters import may_be_read, site_of
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import Extracted

_NOINDEX = Withheld('it says "noindex"', by_its_wish=True)


def read_crawled(views: Sequence[Content], robots_tags: Sequence[str], run: RuleRun) -> Extracted:
    """`views` are the page, or its states that a browser has kept, before any rule has touched them."""
    job, source = run.job, run.source
    page, crawl = views[-1], source.crawling
    assert crawl is not None and job.url is not None
    crawl_state, site = job.crawl_state or CrawlState(), site_of(page.url)
    if not crawl_state.is_start and site != site_of(job.url):
        return Extracted(withheld=Withheld("it redirects to another site"))
    if page.file_format and job.url != source.url:
        is_withheld = "noindex" in robots_directives(parse_html(""), robots_tags)
        return Extracted(withheld=_NOINDEX if is_withheld else None)
    if page.is_binary or page.format != "html":
        if crawl_state.is_start:
            raise PageError(
                'it is not a web page, so there are no links to crawl. For a feed, leave out "crawl"'
            )
        return Extracted(withheld=Withheld("it is not a web page"))

    def may_take(url: str) -> bool:
        return (
            site_of(url) == site
            and may_be_read(url)
            and crawl.admits(url)
            and not is_a_trap(url, page.url, page.now)
        )

    request, itself = PageRequest(source, job.kind), {canonical(page.url), canonical(job.url)}
    directives = robots_directives(page.tree, robots_tags)
    withheld = _NOINDEX if "noindex" in directives else None
    links: dict[str, CrawlLink] = {}
    named = None if withheld or crawl_state.must_store else canonical_link(page, source.url)
    if named and canonical(named) not in itself and may_take(named):
        withheld = Withheld(f"its canonical page is {named}", by_its_wish=True)
        links[named] = CrawlLink(1, bool(date_in(named)), is_canonical=True)
    left_out = 0  # the links on the site that `include` or `exclude` has dropped
    topic, own_date = source.topic, date_in(page.url)
    for view in () if "nofollow" in directives else views:
        relevance = relevance_of(view.tree, topic) if topic else 0
        for url, label in links_of(view, with_labels=bool(topic)).items():
            if url not in links and may_take(url) and canonical(url) not in itself:
                score, date = link_score(label, url, relevance, topic) if topic else 0, date_in(url)
                links[url] = CrawlLink(score, bool(date), date != own_date)
            elif job.is_trial:
                left_out += site_of(url) == site and not crawl.admits(url)
    offers = tuple(Offer(request.key(url), job.kind, url, crawl_link=link) for url, link in links.items())
    warning = f'"include" or "exclude" leaves out {count_of(left_out, "link")}'
    return Extracted(offers=offers, withheld=withheld, warnings=(warning,) if left_out else ())
