"""One fetched page to its document, its offers and its next page. No I/O."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.keys import fingerprint, url_hash
from mole.messages import MOST_PAGES_OF_AN_ARTICLE, Body, Hop, Job, Listing, Matches, Offer, Walk, Withheld
from mole.rows import CUT_MARK, anchor_of, cut_long_text, relative_fields, unpack_row
from mole.spec.model import unpack_source
from mole.units import count_of, format_time
from mole_processor.article.fragments import own_part
from mole_processor.article.further_pages import is_a_list_of_teasers, next_page_of
from mole_processor.captured import bodies_in, read_captured
from mole_processor.content import Content
from mole_processor.crawling import read_crawled
from mole_processor.crawling.directives import canonical_link
from mole_processor.error_pages.examining import Examination, refuse_in_place_of_a_list
from mole_processor.error_pages.likeness import are_like_titles
from mole_processor.feeds.channel import read_channel
from mole_processor.feeds.ttl import read_ttl
from mole_processor.former_readings import with_former_links
from mole_processor.former_rules import with_former_keys
from mole_processor.joining import PageFields
from mole_processor.matching import values_by_rule
from mole_processor.merging import build_document, merge
from mole_processor.page_reader import MissingField, Said, limited_offers, read_page
from mole_processor.refreshing import refresh_of
from mole_processor.rules.next_page import next_walk
from mole_processor.rules.reading import Reading
from mole_processor.work import Evidence, Extracted, Limits, Notes


def extract(job: Job, body: Body, limits: Limits) -> Extracted:
    """Raises PageError if the page cannot be read."""
    return _Extraction(job, body, limits).run()


class _Extraction:
    def __init__(self, job: Job, body: Body, limits: Limits) -> None:
        self._job, self._fetched_at, self._limits = job, body.fetched_at, limits
        self._walk, self._row = job.walk or Walk(), unpack_row(job.row)
        source = unpack_source(job.rules)
        if not (kind := source.kind(job.kind)):
            raise PageError(f'the source no longer has a page kind "{job.kind}"')
        self._kind, self._reading = kind, Reading(source, job.kind, kind, self._row.fields)
        self._reading.near_misses = {} if job.is_trial else None
        self._body, self._is_crawled = body, source.crawls_with(job.kind)
        self._links: tuple[Offer, ...] = ()  # that a crawl has found
        self._notations = dict(job.notations or {})
        self._respelled: dict[str, str] = {}
        self._zoneless: dict[str, str] | None = {} if job.is_trial and not source.timezone else None

    def _open(self, body: Body) -> Content:
        page = Content(body, self._reading.source, self._limits.max_body)
        page.context = replace(
            page.context,
            page=self._walk.page,
            zoneless=self._zoneless,
            notations=self._notations,
            respelled=self._respelled,
        )
        return page

    def run(self) -> Extracted:
        if not self._is_crawled and (refresh := self._refresh()):  # a crawl takes it for a canonical link
            return Extracted(refresh=refresh)
        result, hop = self._crawl() if self._is_crawled else self._read(), self._body.hop
        cookies = hop.cookies if hop and result.offers else ()
        return structs.replace(
            result,
            offers=with_former_links(result.offers, self._reading.source, self._respelled),
            max_age=self._body.max_age,
            cookies=cookies,
            notations=dict(self._notations.items() - (self._job.notations or {}).items()) or None,
        )

    def _refresh(self) -> Hop | None:
        """A browser has followed it already, and saved bytes lead nowhere."""
        if not self._fetched_at or self._reading.source.backend(self._job.kind) not in ("http", "external"):
            return None
        return refresh_of(self._page, self._body, self._limits.max_redirects)

    def _crawl(self) -> Extracted:
        """A site's pages are of all sorts, so rules that do not fit one are no fault, and no drift."""
        views = [self._open(each) for each in bodies_in(self._body)] or [self._page]
        links, withheld, left_out = read_crawled(
            views, self._body.robots_tags, self._job, self._reading.source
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
        kind, reading = self._kind, self._reading
        if self._walk.page > 1 and self._walk.joins != reading.gives_a_document:
            return Extracted()  # the rules have been edited since its first page
        if self._body.parts:
            self._page, said = read_captured(self._body, self._open, reading, self._limits)
        else:
            said = read_page(self._page, reading, self._limits)
        result = self._one_document(said) if reading.gives_a_document else self._list(said)
        # An unchanged page must still be read if its links, or the pages after it, are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        goes_on = result.next and (result.next.joins or (kind.next and kind.next.until == "end"))
        is_enough = not (timed or goes_on or self._walk.page > 1)
        return structs.replace(
            result,
            offers=with_former_keys(said.offers, reading, self._body, self._open, self._limits),
            keep_validators=is_enough and all(offer.age is None for offer in said.offers),
            warnings=tuple(reading.warnings()),
            notes=self._notes() if self._job.is_trial else None,
            matches=self._matches(said),
            ttl=read_ttl(self._page.text) if kind.is_feed and self._page.format == "feed" else None,
        )

    def _matches(self, said: Said) -> Matches | None:
        """A later page may lack what the first has, and a podcast's file has no fields."""
        if self._walk.page > 1:
            return None
        values = {} if self._page.is_binary else values_by_rule(self._reading, said)
        return Matches(fingerprint(self._job.rules), values, tuple(self._reading.empty))

    def _list(self, said: Said) -> Extracted:
        if not self._kind.is_feed or self._body.parts or self._kind.unwrap:
            return Extracted(next=self._next_list(said, None))
        channel = read_channel(self._page)
        listing = Listing(self._page.format == "html", channel.successor)
        return Extracted(next=self._next_list(said, channel.next_page), listing=listing)

    def _next_list(self, said: Said, link: str | None) -> Walk | None:
        """`link` is the next page that a feed names by itself."""
        if not ((self._kind.next or link) and (said.offers or self._reading.dropped)):
            return None
        content = _hash_offers(said.offers)
        # Given time, new items may push a whole page down, which then looks like a repeat.
        if self._walk.visited.count(content) >= (2 if self._walk.past_seen else 1):
            return None
        return self._next_walk(said, link, content)

    def _next_walk(self, said: Said, link: str | None, content: int) -> Walk | None:
        if self._kind.next:
            return next_walk(self._job, self._reading, said.for_next, content, self._page.context)
        visited = self._walk.visited or (url_hash(self._page.url),)
        if not link or url_hash(link) in visited:
            return None
        return structs.replace(
            self._walk, page=self._walk.page + 1, url=link, visited=(*visited, content, url_hash(link))
        )

    def _one_document(self, said: Said) -> Extracted:
        whole, rule = said.fields or PageFields({}, {}), self._kind.next
        fields = self._own_part(whole)
        earlier = PageFields.unpack(self._walk.gathered) if self._walk.gathered else None
        if earlier and self._has_ended(said, fields, earlier):
            return self._with_document(said, earlier)
        examination = self._examine(said, fields)
        if examination and examination.is_only_a_call_for_scripts():
            fields.guessed.pop("text", None)
            examination = replace(examination, text=fields.by_rules.get("text", ""))
        if examination:
            examination.refuse_an_error_page()
        fields.guessed["url"] = self._page.url
        link = self._next_of_an_article(earlier or fields) if fields is whole else None
        if not (rule or link or earlier):
            return self._with_document(said, fields, examination)
        content = fields.substance(earlier or fields, _hash_offers(said.offers) if said.offers else None)
        fields = fields.joined_to(earlier) if earlier else fields
        result = self._with_document(said, fields, examination)
        if result.document and CUT_MARK in result.document.fields:
            return result
        if not (walk := self._next_walk(said, link, content or 0)):
            return result
        # It is written once, when it is whole.
        depth = walk.depth or (rule.depth if rule else MOST_PAGES_OF_AN_ARTICLE)
        is_last = self._job.is_trial or walk.page > depth
        return structs.replace(
            result if is_last else Extracted(), next=structs.replace(walk, gathered=fields.pack())
        )

    def _has_ended(self, said: Said, fields: PageFields, earlier: PageFields) -> bool:
        """Whether this further page is none of the document's."""
        content = fields.substance(earlier, _hash_offers(said.offers) if said.offers else None)
        titles = [each.guessed.get("title", "") for each in (earlier, fields)]
        is_another_article = not self._kind.next and not are_like_titles(*titles)
        if content is None or content in self._walk.visited:
            return True
        if self._page.format == "html":
            refuse_in_place_of_a_list(self._page, titles[1] or said.in_tab, has_offers=not is_another_article)
        return is_another_article

    @property
    def _reads_an_article(self) -> bool:
        page = self._page
        return self._kind.format == "article" and page.has_tree and not (self._is_crawled or self._body.parts)

    def _own_part(self, whole: PageFields) -> PageFields:
        if not ((fragment := anchor_of(self._row.fields)) and self._reads_an_article):
            return whole
        part = own_part(self._page.tree, fragment, self._row.fields.get("title", ""), whole.guessed)
        return whole if part is whole.guessed else PageFields(whole.by_rules, part)

    def _next_of_an_article(self, first: PageFields) -> str | None:
        if self._kind.next or not (self._reads_an_article and self._fetched_at and "text" in first.guessed):
            return None
        tree, guessed = self._page.tree, first.guessed
        link = next_page_of(tree, self._page.context, guessed["url"])
        if not link or self._row.fields or self._walk.page > 1:
            return link
        # With no row to say that it is one item, it may be a category of a sitemap.
        is_an_article = "published_at" in guessed or len(tree.css("article")) == 1
        return link if is_an_article and not is_a_list_of_teasers(tree, guessed["text"]) else None

    def _examine(self, said: Said, fields: PageFields) -> Examination | None:
        """A further page is known by the first, and need not repeat its title."""
        if self._body.parts or self._walk.page > 1:
            return None
        return Examination.of(self._job, self._page, self._reading, fields, said.in_tab)

    def _evidence(self, said: Said, examination: Examination | None) -> Evidence | None:
        if not examination:
            return None
        named = canonical_link(self._page, None) if self._reads_an_article else None
        links = (*said.offers, *self._links)
        return examination.evidence(named, _hash_offers(links) if links else None)

    def _with_document(
        self, said: Said, fields: PageFields, examination: Examination | None = None
    ) -> Extracted:
        by_rules, guessed = fields
        merged = merge(by_rules, self._row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        fetched_at = format_time(self._fetched_at) if self._fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        page_fields = "\n".join(own) if self._job.row else None
        return Extracted(
            document,
            page_fields=page_fields,
            relative=relative_fields(merged),
            evidence=self._evidence(said, examination),
            missing=tuple(name for name in self._kind.fields if name not in by_rules),
        )

    def _notes(self) -> Notes:
        page, reading = self._page, self._reading
        return Notes(
            dict(reading.matches),
            reading.near_misses or {},
            page.context.zoneless or {},
            page.decoded.encoding if page.decoded.guessed else None,
            is_xml=page.format == "xml",
            has_scripts=page.format == "html" and "<script" in page.text,
            url=page.url,
            captured=tuple(part.url for part in self._body.parts),
        )


def _hash_offers(offers: Iterable[Offer]) -> int:
    return fingerprint(b"".join(sorted(offer.key for offer in offers)))
