"""One fetched page to its document, its offers and its next page. No I/O."""

from dataclasses import replace
from functools import cached_property
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.keys import fingerprint
from mole.messages import Body, Job, Listing, Matches, Offer, PageCursor, RedirectChain, Withheld
from mole.rows import unpack_row
from mole.spec.model import unpack_source
from mole.units import count_of
from mole_processor.content.content import Content
from mole_processor.content.meta_refresh import refresh_of
from mole_processor.crawling import read_crawled
from mole_processor.feeds.channel import Channel, read_channel
from mole_processor.feeds.ttl import read_ttl
from mole_processor.normalizing.former_offers import with_former_links
from mole_processor.page_reader import MissingField, PageResult, limited_offers, read_page
from mole_processor.pages.captured_responses import bodies_in, read_captured
from mole_processor.pages.document_page import DocumentPage
from mole_processor.pages.pagination import next_of_a_list
from mole_processor.rules.former_rules import with_former_keys
from mole_processor.rules.match_counts import values_by_rule
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import Extracted, Limits, TrialNotes


def extract(job: Job, body: Body, limits: Limits) -> Extracted:
    """Raises PageError if the page cannot be read."""
    return _Extraction(job, body, limits).run()


class _Extraction:
    def __init__(self, job: Job, body: Body, limits: Limits) -> None:
        self._job, self._fetched_at, self._limits = job, body.fetched_at, limits
        self._cursor, self._row = job.page_cursor or PageCursor(), unpack_row(job.row)
        source = unpack_source(job.rules)
        if not (kind := source.kind(job.kind)):
            raise PageError(f'the source no longer has a page kind "{job.kind}"')
        self._kind, self._rule_run = kind, RuleRun(source, job.kind, kind, self._row.fields)
        self._rule_run.near_misses = {} if job.is_trial else None
        self._body, self._is_crawled = body, source.crawls_with(job.kind)
        self._links: tuple[Offer, ...] = ()  # that a crawl has found
        self._notations = dict(job.notations or {})
        self._literal_urls: dict[str, str] = {}
        self._zoneless: dict[str, str] | None = {} if job.is_trial and not source.timezone else None

    def _open(self, body: Body) -> Content:
        page = Content(body, self._rule_run.source, self._limits.max_body)
        page.context = replace(
            page.context,
            page=self._cursor.page,
            zoneless=self._zoneless,
            notations=self._notations,
            literal_urls=self._literal_urls,
        )
        return page

    def run(self) -> Extracted:
        if not self._is_crawled and (refresh := self._refresh()):  # a crawl takes it for a canonical link
            return Extracted(refresh=refresh)
        result, redirects = self._crawl() if self._is_crawled else self._read(), self._body.redirects
        cookies = redirects.cookies if redirects and result.offers else ()
        return structs.replace(
            result,
            offers=with_former_links(result.offers, self._rule_run.source, self._literal_urls),
            max_age=self._body.max_age,
            cookies=cookies,
            notations=dict(self._notations.items() - (self._job.notations or {}).items()) or None,
        )

    def _refresh(self) -> RedirectChain | None:
        """A browser has followed it already, and saved bytes lead nowhere."""
        if not self._fetched_at or self._rule_run.source.backend(self._job.kind) not in ("http", "external"):
            return None
        return refresh_of(self._page, self._body, self._limits.max_redirects)

    def _crawl(self) -> Extracted:
        """A site's pages are of all sorts, so rules that do not fit one are no fault, and no drift."""
        views = [self._open(each) for each in bodies_in(self._body)] or [self._page]
        links, withheld, left_out = read_crawled(
            views, self._body.robots_tags, self._job, self._rule_run.source
        )
        result, self._links = Extracted(withheld=withheld), links
        try:
            result = result if withheld else self._read()
        except MissingField as error:
            result = Extracted(withheld=Withheld(str(error)))
        dropped = [f'"include" or "exclude" leaves out {count_of(left_out, "link")}'] if left_out else []
        offers = limited_offers(chain(result.offers, links), self._limits)
        return structs.replace(result, offers=offers, matches=None, warnings=(*result.warnings, *dropped))

    @cached_property
    def _page(self) -> Content:
        return self._open(self._body)

    def _read(self) -> Extracted:
        kind, rule_run = self._kind, self._rule_run
        if self._cursor.page > 1 and self._cursor.joins != rule_run.gives_a_document:
            return Extracted()  # the rules have been edited since its first page
        if self._body.parts:
            self._page, page_result = read_captured(self._body, self._open, rule_run, self._limits)
        else:
            page_result = read_page(self._page, rule_run, self._limits)
        if rule_run.gives_a_document:
            result = DocumentPage(
                self._job, self._row, self._body, self._page, rule_run, page_result, self._links, self._limits
            ).read()
        else:
            result = self._list(page_result)
        # An unchanged page must still be read if its links, or the pages after it, are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        goes_on = result.next and (result.next.joins or (kind.next and kind.next.until == "end"))
        is_enough = not (timed or goes_on or self._cursor.page > 1)
        return structs.replace(
            result,
            offers=with_former_keys(page_result.offers, rule_run, self._body, self._open, self._limits),
            keep_validators=is_enough and all(offer.age is None for offer in page_result.offers),
            warnings=tuple(rule_run.warnings()),
            notes=self._notes() if self._job.is_trial else None,
            matches=self._matches(page_result),
            ttl=read_ttl(self._page.text) if kind.is_feed and self._page.format == "feed" else None,
        )

    def _matches(self, page_result: PageResult) -> Matches | None:
        """A later page may lack what the first has, and a podcast's file has no fields."""
        if self._cursor.page > 1:
            return None
        values = {} if self._page.is_binary else values_by_rule(self._rule_run, page_result)
        return Matches(fingerprint(self._job.rules), values, tuple(self._rule_run.empty))

    def _list(self, page_result: PageResult) -> Extracted:
        is_a_feed = self._kind.is_feed and not (self._body.parts or self._kind.unwrap)
        channel = read_channel(self._page) if is_a_feed else Channel()
        return Extracted(
            next=next_of_a_list(self._job, self._page, self._rule_run, page_result, channel.next_page),
            listing=Listing(self._page.format == "html", channel.successor) if is_a_feed else None,
        )

    def _notes(self) -> TrialNotes:
        page, rule_run = self._page, self._rule_run
        return TrialNotes(
            dict(rule_run.matches),
            rule_run.near_misses or {},
            page.context.zoneless or {},
            page.decoded.encoding if page.decoded.guessed else None,
            is_xml=page.format == "xml",
            has_scripts=page.format == "html" and "<script" in page.text,
            url=page.url,
            captured=tuple(part.url for part in self._body.parts),
        )
