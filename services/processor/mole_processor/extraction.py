"""One fetched page to its document, its offers and its next page. No I/O."""

from dataclasses import replace
from functools import cached_property
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.keys import fingerprint
from mole.messages import Body, Job, Matches, Walk, Withheld
from mole.rows import CUT_MARK, cut_long_text, relative_fields, unpack_row
from mole.spec.model import unpack_source
from mole.units import count_of, format_time
from mole_processor.captured import bodies_in, read_captured
from mole_processor.content import Content
from mole_processor.crawling import read_crawled
from mole_processor.feeds.ttl import read_ttl
from mole_processor.former_rules import with_former_keys
from mole_processor.joining import PageFields
from mole_processor.matching import values_by_rule
from mole_processor.merging import build_document, merge
from mole_processor.page_reader import MissingField, Said, limited_offers, read_page
from mole_processor.rules.next_page import next_walk
from mole_processor.rules.reading import Reading
from mole_processor.work import Extracted, Limits, Notes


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
        self._body = body
        self._zoneless: dict[str, str] | None = {} if job.is_trial and not source.timezone else None

    def _open(self, body: Body) -> Content:
        page = Content(body, self._reading.source, self._limits.max_body)
        if self._job.walk or self._job.is_trial:
            page.context = replace(page.context, page=self._walk.page, zoneless=self._zoneless)
        return page

    def run(self) -> Extracted:
        is_crawled = self._reading.source.crawls_with(self._job.kind)
        return structs.replace(self._crawl() if is_crawled else self._read(), max_age=self._body.max_age)

    def _crawl(self) -> Extracted:
        """A site's pages are of all sorts, so rules that do not fit one are no fault, and no drift."""
        views = [self._open(each) for each in bodies_in(self._body)] or [self._page]
        links, withheld, left_out = read_crawled(
            views, self._body.robots_tags, self._job, self._reading.source
        )
        result = Extracted(withheld=withheld)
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
        result = (
            self._one_document(said) if reading.gives_a_document else Extracted(next=self._next_list(said))
        )
        # An unchanged page must still be read if its links, or the pages after it, are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        goes_on = result.next and kind.next and (result.next.joins or kind.next.until == "end")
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

    def _next_list(self, said: Said) -> Walk | None:
        if not (self._kind.next and (said.offers or self._reading.dropped)):
            return None
        content = _hash_offers(said)
        # Given time, new items may push a whole page down, which then looks like a repeat.
        if self._walk.visited.count(content) >= (2 if self._walk.past_seen else 1):
            return None
        return next_walk(self._job, self._reading, said.for_next, content, self._page.context)

    def _one_document(self, said: Said) -> Extracted:
        fields, rule = said.fields or PageFields({}, {}), self._kind.next
        fields.guessed["url"] = self._page.url
        if not (rule or self._walk.gathered):
            return self._with_document(fields)
        earlier = PageFields.unpack(self._walk.gathered) if self._walk.gathered else None
        content = fields.substance(earlier or fields, _hash_offers(said) if said.offers else None)
        if earlier and (content is None or content in self._walk.visited):
            return self._with_document(earlier)
        fields = fields.joined_to(earlier) if earlier else fields
        result = self._with_document(fields)
        if not rule or (result.document and CUT_MARK in result.document.fields):
            return result
        if not (walk := next_walk(self._job, self._reading, said.for_next, content or 0, self._page.context)):
            return result
        # It is written once, when it is whole.
        is_last = self._job.is_trial or walk.page > (walk.depth or rule.depth)
        return structs.replace(
            result if is_last else Extracted(), next=structs.replace(walk, gathered=fields.pack())
        )

    def _with_document(self, fields: PageFields) -> Extracted:
        by_rules, guessed = fields
        merged = merge(by_rules, self._row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        fetched_at = format_time(self._fetched_at) if self._fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        page_fields = "\n".join(own) if self._job.row else None
        return Extracted(document, page_fields=page_fields, relative=relative_fields(merged))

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


def _hash_offers(said: Said) -> int:
    return fingerprint(b"".join(sorted(offer.key for offer in said.offers)))
