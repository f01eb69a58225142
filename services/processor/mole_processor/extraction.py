"""One fetched page to its document, its offers and its next page. No I/O."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import fingerprint
from mole.messages import Body, Job, Offer, Walk
from mole.spec.model import unpack_source
from mole.text import printable
from mole.units import count_of, format_time
from mole_processor.article import read_article, read_main_text
from mole_processor.content import Content
from mole_processor.joining import PageFields
from mole_processor.listing import listed_offers
from mole_processor.merging import build_document, merge
from mole_processor.rows import CUT_MARK, cut_long_text, relative_fields, unpack_row
from mole_processor.rules.next_page import find_next, find_next_in, next_walk, says_nothing
from mole_processor.rules.offers import link_offers, row_offers, with_detail_requests
from mole_processor.rules.reading import Reading, describe_rule
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import open_scope, unwrapped
from mole_processor.walls import may_be_a_wall, refuse_a_wall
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
        self._kind, self._format = kind, kind.format
        self._reading = Reading(source, job.kind, kind, self._row.fields)
        self._as_fetched = self._page = page = Content(body, source, limits.max_body)
        if job.walk or job.is_trial:
            zoneless: dict[str, str] | None = {} if job.is_trial and not source.timezone else None
            page.context = replace(page.context, page=self._walk.page, zoneless=zoneless)

    def run(self) -> Extracted:
        kind, page = self._kind, self._page
        if page.is_binary:
            if self._row.fields and not kind.lists_items and self._walk.page == 1:
                return self._with_document(PageFields({}, {"url": page.url, "enclosures": [page.url]}))
            raise PageError(f"it is not text ({page.content_type or 'no content type'})")
        result = self._read()
        # An unchanged page must still be read if its links, or the pages after it, are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        goes_on = result.next and kind.next and (result.next.joins or kind.next.until == "end")
        is_enough = not (timed or goes_on or self._walk.page > 1)
        return structs.replace(
            result,
            keep_validators=is_enough and all(offer.age is None for offer in result.offers),
            notes=self._notes() if self._job.is_trial else None,
        )

    def _read(self) -> Extracted:
        kind = self._kind
        if kind.unwrap and not self._is_past_the_end and not self._unwrap():
            return Extracted()
        page = self._page
        if self._is_past_the_end:
            return Extracted()
        if (kind.is_feed or kind.format == "article") and (not page.text or page.text.isspace()):
            raise PageError("it is empty", retry=True)
        if kind.is_feed:
            return self._read_feed()
        if kind.format == "article" and page.is_plain_text:
            text = printable(page.text).strip()
            return self._read_one(PageFields({}, {"text": text} if text else {}), (), None)
        return self._read_by_rules()

    @property
    def _is_past_the_end(self) -> bool:
        return self._walk.page > 1 and says_nothing(self._page.text)

    def _unwrap(self) -> bool:
        """False for a list that is empty."""
        rule, page = self._kind.unwrap, self._page
        assert rule is not None
        with self._blaming_a_wall():
            if inner := unwrapped(page, self._reading):
                self._page = inner
                # People name the format of either, and that of the page itself is plain to see.
                self._format = None if self._format == page.format else self._format
                return True
            if self._walk.page == 1 and (rule.required or self._gives_a_document):
                raise PageError(f"the rule {describe_rule(self._job.kind, 'unwrap', rule)} matched nothing")
        self._refuse_a_wall(rules_matched=False)
        return False

    @property
    def _gives_a_document(self) -> bool:
        return self._kind.gives_a_document(has_row=bool(self._row.fields))

    def _read_feed(self) -> Extracted:
        kind, page, source = self._kind, self._page, self._reading.source
        listed = listed_offers(page, source, self._job.kind, kind.detail, self._limits.max_text)
        offers = self._limited(with_detail_requests(listed, source, kind.detail, page.context))
        return self._read_list(offers, self._find_next(self._open(), {}) if kind.next else None)

    def _read_by_rules(self) -> Extracted:
        kind, page, reading = self._kind, self._page, self._reading
        with self._blaming_a_wall():
            scope = self._open(kind.remove)
            fields = self._fields(scope) if self._gives_a_document else {}
            rows = row_offers(scope, reading, page.context, self._limits.max_text)
            links = link_offers(scope, reading, reading.inherited | fields, page.context)
            offers = self._limited(chain(rows, links))
            found = self._find_next(scope, fields) if kind.next else None
        if not self._gives_a_document:
            if not offers:
                self._refuse_a_wall(rules_matched=False)
            return self._read_list(offers, found)
        rules_matched = bool(fields) and fields.keys() == kind.fields.keys()
        if kind.format != "article":
            self._refuse_a_wall(rules_matched=rules_matched)
            return self._read_one(PageFields(fields, {}), offers, found)
        guessed = read_article(page.tree, page.context, page.url)
        refuse_a_wall(page.tree, page.text, guessed.get("text", ""), rules_matched=rules_matched)
        return self._read_one(PageFields(fields, guessed), offers, found)

    def _read_list(self, offers: tuple[Offer, ...], found: Fields | None) -> Extracted:
        reading, following = self._reading, None
        if self._kind.next and (offers or reading.dropped):
            held = fingerprint(b"".join(sorted(offer.key for offer in offers)))
            # In a long backfill, new items may push a whole page down, which then looks like a repeat.
            if self._walk.visited.count(held) < (2 if self._walk.depth else 1):
                following = next_walk(self._job, reading, found, held, self._page.context)
        warnings = (
            f"dropped {count_of(count, 'row')}: {reading.missing_field(name)}"
            for name, count in reading.dropped.items()
        )
        return Extracted(offers=offers, warnings=tuple(warnings), next=following)

    def _read_one(self, read: PageFields, offers: tuple[Offer, ...], found: Fields | None) -> Extracted:
        read.guessed["url"] = self._page.url
        if not (self._kind.next or self._walk.gathered):
            return self._with_document(read, offers)
        earlier = PageFields.unpack(self._walk.gathered) if self._walk.gathered else None
        held = read.substance(earlier or read)
        if earlier:
            if held is None or held in self._walk.visited:
                return Extracted(offers=offers)
            read = read.joined_to(earlier)
        result = self._with_document(read, offers)
        if not self._kind.next or (result.document and CUT_MARK in result.document.fields):
            return result
        following = next_walk(self._job, self._reading, found, held or 0, self._page.context)
        return structs.replace(result, next=following and structs.replace(following, gathered=read.pack()))

    def _open(self, remove: tuple[str, ...] = ()) -> Scope:
        return open_scope(self._page, self._format, xpath=self._kind.uses_xpath, remove=remove)

    def _fields(self, scope: Scope) -> Fields:
        fields = self._reading.fields(scope, self._page.context)
        lacking, rule = self._reading.lacking(fields), self._kind.next
        if self._walk.page > 1:
            # It need not repeat the first page's fields. And if no page promised it, it may be past the end.
            text = self._kind.fields.get("text")
            is_due = text and text.required and rule and rule.reads_the_page
            lacking = "text" if is_due and "text" not in fields else None
        if lacking:
            raise PageError(self._reading.missing_field(lacking))
        return fields

    def _find_next(self, scope: Scope, fields: Fields) -> Fields | None:
        """A pager may be among what `remove` drops, and a cursor beside what `unwrap` takes."""
        kind, page, rule = self._kind, self._page, self._kind.next
        assert rule is not None
        found = None if kind.unwrap else find_next(rule, scope, page.context)
        if found is None and (kind.remove or kind.unwrap):
            found = find_next_in(page, self._format, rule)
        if found is None and kind.unwrap:
            found = find_next_in(self._as_fetched, None, rule)
        return None if found is None else self._row.fields | fields | found

    @contextmanager
    def _blaming_a_wall(self) -> Iterator[None]:
        try:
            yield
        except PageError as error:
            try:
                self._refuse_a_wall(rules_matched=False)
            except PageError as wall:
                raise PageError(f"{error}, since {wall}", retry=wall.retry) from None
            raise

    def _refuse_a_wall(self, *, rules_matched: bool) -> None:
        page = self._page
        if page.format == "html" and may_be_a_wall(page.tree, page.text):
            refuse_a_wall(page.tree, page.text, read_main_text(page.tree), rules_matched=rules_matched)

    def _limited(self, offers: Iterable[Offer]) -> tuple[Offer, ...]:
        unique: dict[bytes, Offer] = {}
        for offer in offers:
            unique.setdefault(offer.key, offer)
            if len(unique) > self._limits.max_offers:
                raise PageError(
                    f"it has more than {self._limits.max_offers:,} links and items (MOLE_MAX_OFFERS)"
                )
        return tuple(unique.values())

    def _with_document(self, read: PageFields, offers: tuple[Offer, ...] = ()) -> Extracted:
        by_rules, guessed = read
        merged = merge(by_rules, self._row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        fetched_at = format_time(self._fetched_at) if self._fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        page_fields = "\n".join(own) if self._job.row else None
        return Extracted(document, offers, page_fields=page_fields, relative=relative_fields(merged))

    def _notes(self) -> Notes:
        decoded = self._as_fetched.decoded
        guessed_encoding = decoded.encoding if decoded.guessed else None
        return Notes(dict(self._reading.matches), self._page.context.zoneless or {}, guessed_encoding)
