"""One fetched page to its document and its offers. No I/O."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body, Job, Offer
from mole.spec.model import Kind, unpack_source
from mole.text import printable
from mole.units import count_of, format_time
from mole_processor.article import read_article, read_main_text
from mole_processor.content import Content
from mole_processor.listing import listed_offers
from mole_processor.merging import build_document, merge
from mole_processor.parsing import parse_json, parse_xml
from mole_processor.rows import cut_long_text, relative_fields, unpack_row
from mole_processor.rules.css_scope import HtmlScope
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.offers import link_offers, missing_value, row_offers
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import Missing, read_fields
from mole_processor.rules.xpath_scope import HtmlXPathScope, XmlScope
from mole_processor.walls import may_be_a_wall, refuse_a_wall
from mole_processor.work import Extracted, Limits


def extract(job: Job, body: Body, limits: Limits) -> Extracted:
    """Raises PageError if the page cannot be read."""
    return _Extraction(job, body, limits).run()


class _Extraction:
    def __init__(self, job: Job, body: Body, limits: Limits) -> None:
        self._job, self._fetched_at, self._limits = job, body.fetched_at, limits
        self._source = unpack_source(job.rules)
        self._row = unpack_row(job.row)
        self._page = Content(body, self._source, limits.max_body)

    def run(self) -> Extracted:
        name, page = self._job.kind, self._page
        if not (kind := self._source.kind(name)):
            raise PageError(f'the source no longer has a page kind "{name}"')
        if page.is_binary:
            if self._row.fields and not kind.lists_items:
                return self._with_document({}, {"enclosures": [page.url]})
            raise PageError(f"it is not text ({page.content_type or 'no content type'})")
        if (kind.is_feed or kind.format == "article") and (not page.text or page.text.isspace()):
            raise PageError("it is empty", retry=True)
        if kind.is_feed:
            offers = listed_offers(page, self._source, name, kind.detail, self._limits.max_text)
            result = Extracted(offers=self._limited(offers))
        else:
            result = self._read_by_rules(kind)
        # An unchanged page must still be read if its links are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        return structs.replace(
            result, keep_validators=not timed and all(offer.age is None for offer in result.offers)
        )

    def _read_by_rules(self, kind: Kind) -> Extracted:
        page = self._page
        if kind.format == "article" and page.is_plain_text:
            return self._with_document({}, {"text": text} if (text := printable(page.text).strip()) else {})
        try:
            scope = self._scope(kind)
            listed = self._offers(kind, scope)
            gives_a_document = not kind.each and (kind.fields or kind.format == "article" or self._row.fields)
            fields = self._fields(kind, scope) if gives_a_document else {}
        except PageError as error:
            try:
                self._refuse_a_wall(rules_matched=False)
            except PageError as wall:
                raise PageError(f"{error}, since {wall}", retry=wall.retry) from None
            raise
        if not gives_a_document:
            if not listed.offers:
                self._refuse_a_wall(rules_matched=False)
            return listed
        rules_matched = bool(fields) and fields.keys() == kind.fields.keys()
        if kind.format != "article":
            self._refuse_a_wall(rules_matched=rules_matched)
            return self._with_document(fields, {}, listed.offers)
        guessed = read_article(page.tree, page.context, page.url)
        refuse_a_wall(page.tree, page.text, guessed.get("text", ""), rules_matched=rules_matched)
        return self._with_document(fields, guessed, listed.offers)

    def _offers(self, kind: Kind, scope: Scope) -> Extracted:
        name, source, context = self._job.kind, self._source, self._page.context
        dropped: Counter[str] = Counter()
        rows = row_offers(scope, source, name, context, self._row.fields, self._limits.max_text, dropped)
        offers = self._limited(chain(rows, link_offers(scope, source, name, kind, context)))
        warnings = (
            f"dropped {count_of(count, 'row')}: {self._missing(kind, field)}"
            for field, count in dropped.items()
        )
        return Extracted(offers=offers, warnings=tuple(warnings))

    def _fields(self, kind: Kind, scope: Scope) -> Fields:
        try:
            return read_fields(scope, kind.fields, self._page.context)
        except Missing as missing:
            raise PageError(self._missing(kind, missing.args[0])) from None

    def _missing(self, kind: Kind, field: str) -> str:
        return missing_value(f"{self._job.kind}.fields.{field}", kind.fields[field])

    def _refuse_a_wall(self, *, rules_matched: bool) -> None:
        page = self._page
        if page.format == "html" and may_be_a_wall(page.tree, page.text):
            refuse_a_wall(page.tree, page.text, read_main_text(page.tree), rules_matched=rules_matched)

    def _scope(self, kind: Kind) -> Scope:
        page = self._page
        page_format = kind.format or page.format
        if page_format == "json":
            return JsonScope(parse_json(page.text))
        if page_format in ("xml", "feed", "sitemap"):
            xml = XmlScope.of(parse_xml(page.text))
            for selector in kind.remove:
                xml.remove(selector)
            return xml
        assert page.tree.root is not None
        html = HtmlScope(page.tree.root)
        for selector in kind.remove:
            html.remove(selector)
        return HtmlXPathScope.of_html(page.tree) if kind.uses_xpath else html

    def _limited(self, offers: Iterable[Offer]) -> tuple[Offer, ...]:
        unique: dict[bytes, Offer] = {}
        for offer in offers:
            unique.setdefault(offer.key, offer)
            if len(unique) > self._limits.max_offers:
                raise PageError(
                    f"it has more than {self._limits.max_offers:,} links and items (MOLE_MAX_OFFERS)"
                )
        return tuple(unique.values())

    def _with_document(self, by_rules: Fields, guessed: Fields, offers: tuple[Offer, ...] = ()) -> Extracted:
        guessed = guessed | {"url": self._page.url}
        merged = merge(by_rules, self._row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        fetched_at = format_time(self._fetched_at) if self._fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        page_fields = "\n".join(own) if self._job.row else None
        return Extracted(document, offers, page_fields=page_fields, relative=relative_fields(merged))
