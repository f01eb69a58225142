"""One fetched page to its document and its offers. No I/O."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC
from functools import cached_property
from itertools import chain
from zoneinfo import ZoneInfo

from msgspec import structs
from selectolax.lexbor import LexborHTMLParser

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import task_key
from mole.messages import Body, Job, Offer
from mole.spec.model import AUTO_FEED, AUTO_START, Kind, unpack_source
from mole.text import printable
from mole.units import count_of, format_time
from mole_processor.article import read_article
from mole_processor.context import Context
from mole_processor.decoding import decode, is_binary
from mole_processor.feeds.discovery import discover_feed
from mole_processor.feeds.json_feed import read_json_feed
from mole_processor.feeds.offers import entry_offers
from mole_processor.feeds.xml_feed import read_xml_feed
from mole_processor.merging import build_document, merge
from mole_processor.parsing import parse_json, parse_xml
from mole_processor.rows import cut_long_text, unpack_row
from mole_processor.rules.css_scope import HtmlScope
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.offers import link_offers, missing_value, row_offers
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import Missing, read_fields
from mole_processor.rules.xpath_scope import HtmlXPathScope, XmlScope
from mole_processor.sniffing import sniff
from mole_processor.work import Extracted, Limits


def extract(job: Job, body: Body, limits: Limits) -> Extracted:
    """Raises PageError if the page cannot be read."""
    return _Extraction(job, body, limits).run()


class _Extraction:
    def __init__(self, job: Job, body: Body, limits: Limits) -> None:
        self._job, self._body, self._limits = job, body, limits
        self._source = source = unpack_source(job.rules)
        self._row = unpack_row(job.row)
        self._context = Context(body.url, ZoneInfo(source.timezone) if source.timezone else UTC, body.secrets)

    def run(self) -> Extracted:
        if not (kind := self._source.kind(self._job.kind)):
            raise PageError(f'the source no longer has a page kind "{self._job.kind}"')
        if is_binary(self._body.content):
            if self._row.fields and not kind.lists_items:
                return self._with_document({}, {"enclosures": [self._body.url]})
            raise PageError(f"it is not text ({self._body.content_type or 'no content type'})")
        page = Extracted(offers=self._read_feed(kind)) if kind.is_feed else self._read_by_rules(kind)
        # An unchanged page must still be read if its links are to be fetched again.
        timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
        return structs.replace(
            page, keep_validators=not timed and all(offer.age is None for offer in page.offers)
        )

    @cached_property
    def _text(self) -> str:
        return decode(self._body.content, self._body.content_type, self._source.encoding)

    @cached_property
    def _tree(self) -> LexborHTMLParser:
        tree = LexborHTMLParser(self._text)
        self._context = self._context.within(tree)
        return tree

    def _read_feed(self, kind: Kind) -> tuple[Offer, ...]:
        source, found = self._source, sniff(self._text, self._body.content_type)
        if found == "html":
            return (self._discover(),)
        if found == "json":
            entries = read_json_feed(parse_json(self._text), self._context)
        else:
            entries = read_xml_feed(parse_xml(self._text), self._context)
        if source.match:
            entries = [entry for entry in entries if re.search(source.match, entry.fields.get("url", ""))]
        return self._limited(
            entry_offers(entries, source, self._job.kind, kind.detail, self._limits.max_text)
        )

    def _discover(self) -> Offer:
        if self._job.kind != AUTO_START:
            raise PageError("it is a web page, not a feed", retry=True)
        tree = self._tree
        if not (url := discover_feed(tree, self._context)):
            raise PageError(
                'it is a web page that names no feed. If it never had one, it needs rules under "pages"'
            )
        # An age of zero fetches it at each poll, and unlike `force` keeps the request conditional.
        return Offer(task_key(self._source.name, AUTO_FEED, url), AUTO_FEED, url, age=0)

    def _read_by_rules(self, kind: Kind) -> Extracted:
        name, source = self._job.kind, self._source
        if kind.format == "article" and self._is_plain_text():
            return self._with_document({}, {"text": text} if (text := printable(self._text).strip()) else {})
        scope = self._scope(kind)
        dropped: Counter[str] = Counter()
        rows = row_offers(
            scope, source, name, self._context, self._row.fields, self._limits.max_text, dropped
        )
        offers = self._limited(chain(rows, link_offers(scope, source, name, kind, self._context)))
        if kind.each or not (kind.fields or kind.format == "article" or self._row.fields):
            warnings = (
                f"dropped {count_of(count, 'row')}: "
                + missing_value(f"{name}.fields.{field}", kind.fields[field])
                for field, count in dropped.items()
            )
            return Extracted(offers=offers, warnings=tuple(warnings))
        try:
            fields = read_fields(scope, kind.fields, self._context)
        except Missing as missing:
            field = missing.args[0]
            raise PageError(missing_value(f"{name}.fields.{field}", kind.fields[field])) from None
        guessed = read_article(self._tree, self._context) if kind.format == "article" else {}
        return self._with_document(fields, guessed, offers)

    def _is_plain_text(self) -> bool:
        return self._body.content_type.startswith("text/plain") and not self._text.lstrip().startswith("<")

    def _scope(self, kind: Kind) -> Scope:
        page_format = kind.format or sniff(self._text, self._body.content_type)
        if page_format == "json":
            return JsonScope(parse_json(self._text))
        if page_format in ("xml", "feed"):
            xml = XmlScope.of(parse_xml(self._text))
            for selector in kind.remove:
                xml.remove(selector)
            return xml
        assert self._tree.root is not None
        html = HtmlScope(self._tree.root)
        for selector in kind.remove:
            html.remove(selector)
        return HtmlXPathScope.of_html(self._tree) if kind.uses_xpath else html

    def _limited(self, offers: Iterable[Offer]) -> tuple[Offer, ...]:
        unique: dict[bytes, Offer] = {}
        for offer in offers:
            unique.setdefault(offer.key, offer)
            if len(unique) > self._limits.max_offers:
                raise PageError(
                    f"it has more than {self._limits.max_offers:,} links and items (MOLE_MAX_OFFERS)"
                )
        return tuple(unique.values())

    def _with_document(self, page: Fields, guessed: Fields, offers: tuple[Offer, ...] = ()) -> Extracted:
        guessed = guessed | {"url": self._body.url}
        merged = merge(page, self._row, guessed)
        own = [name for name, value in merged.items() if name in page or guessed.get(name) is value]
        fetched_at = format_time(self._body.fetched_at) if self._body.fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        return Extracted(document, offers, page_fields="\n".join(own) if self._job.row else None)
