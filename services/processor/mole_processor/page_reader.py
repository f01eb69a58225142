"""What one page says under its kind's rules, whatever came before it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import ENTRIES, Offer
from mole.text import printable
from mole_processor.article import read_article, read_main_text
from mole_processor.content.block_pages import may_be_a_wall, refuse_a_wall
from mole_processor.content.content import Content
from mole_processor.content.html_text import title_in_tab
from mole_processor.discovery.automatic_offers import listed_offers
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages.detection import refuse_in_place_of_a_list
from mole_processor.rules.html_scope import CssScope
from mole_processor.rules.next_page import find_next, says_nothing
from mole_processor.rules.offers import link_offers, row_offers, with_detail_requests
from mole_processor.rules.rule_run import Reading, describe_rule
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import open_scope, unwrapped
from mole_processor.workers.protocol import Limits


class TooManyOffers(PageError):
    pass


class MissingField(PageError):
    pass


class PageResult(NamedTuple):
    offers: tuple[Offer, ...] = ()
    fields: PageFields | None = None  # if it gives a document
    for_next: Fields | None = None  # the values of the next request, if there is one
    in_tab: str = ""  # its `<title>`, where it has no other


def read_page(page: Content, reading: Reading, limits: Limits) -> PageResult:
    kind, is_first = reading.kind, page.context.page == 1
    if page.is_binary:
        if is_first and reading.inherited and not kind.lists_items:
            return PageResult(fields=PageFields({}, {"enclosures": [page.url]}))
        raise PageError(f"it is not text ({page.content_type or 'no content type'})")
    if not is_first and says_nothing(page.text):
        return PageResult()
    if kind.unwrap:
        with _blaming_a_wall(page):
            inner = unwrapped(page, reading)
            if not inner and is_first and (kind.unwrap.required or reading.gives_a_document):
                rule = describe_rule(reading.name, "unwrap", kind.unwrap)
                raise PageError(f"the rule {rule} matched nothing")
        if not inner:
            _refuse_a_wall(page)
            return PageResult()
        page = inner
    if (kind.is_feed or kind.format == "article") and (not page.text or page.text.isspace()):
        raise PageError("it is empty", retry=True)
    if kind.is_feed:
        return _read_feed(page, reading, limits)
    if kind.format == "article" and page.is_plain_text:
        return PageResult(
            fields=PageFields({}, {"text": text} if (text := printable(page.text).strip()) else {})
        )
    return _read_by_rules(page, reading, limits)


def _read_feed(page: Content, reading: Reading, limits: Limits) -> PageResult:
    kind, source = reading.kind, reading.source
    listed = listed_offers(page, source, reading.name, kind.detail, limits.max_text)
    offers = limited_offers(with_detail_requests(listed, source, kind.detail, page.context), limits)
    reading.empty += [] if offers else [ENTRIES]
    if not kind.next:
        return PageResult(offers)
    return PageResult(
        offers, None, find_next(page, open_scope(page, None, xpath=kind.uses_xpath), reading, {})
    )


def _read_by_rules(page: Content, reading: Reading, limits: Limits) -> PageResult:
    kind = reading.kind
    with _blaming_a_wall(page):
        scope = open_scope(page, kind.format, xpath=kind.uses_xpath, remove=kind.remove)
        fields = _fields(page, scope, reading) if reading.gives_a_document else {}
        rows = row_offers(scope, reading, page.context, limits.max_text) if kind.each else ()
        links = link_offers(scope, reading, reading.inherited | fields, page.context) if kind.follow else ()
        offers = limited_offers(chain(rows, links), limits)
        for_next = find_next(page, scope, reading, fields)
    if not reading.gives_a_document:
        if not offers:
            _refuse_a_wall(page)
        if isinstance(scope, CssScope) and not reading.source.crawls_with(reading.name):
            refuse_in_place_of_a_list(page, title_in_tab(page.tree), has_offers=bool(offers))
        return PageResult(offers, None, for_next)
    rules_matched = bool(fields) and fields.keys() == kind.fields.keys()
    if kind.format != "article":
        _refuse_a_wall(page, rules_matched=rules_matched)
        is_untitled = "title" not in fields and page.format == "html"
        return PageResult(
            offers, PageFields(fields, {}), for_next, title_in_tab(page.tree) if is_untitled else ""
        )
    guessed = read_article(page.tree, page.context, page.url)
    refuse_a_wall(page.tree, page.text, guessed.get("text", ""), rules_matched=rules_matched)
    return PageResult(offers, PageFields(fields, guessed), for_next)


def _fields(page: Content, scope: Scope, reading: Reading) -> Fields:
    fields = reading.fields(scope, page.context)
    lacking, rule = reading.lacking(fields), reading.kind.next
    if page.context.page > 1:
        # It need not repeat the first page's fields. And if no page promised it, it may be past the end.
        text = reading.kind.fields.get("text")
        is_due = text and text.required and rule and rule.reads_the_page
        lacking = "text" if is_due and "text" not in fields else None
    if lacking:
        raise MissingField(reading.missing_field(lacking))
    return fields


def limited_offers(offers: Iterable[Offer], limits: Limits) -> tuple[Offer, ...]:
    unique: dict[bytes, Offer] = {}
    for offer in offers:
        unique.setdefault(offer.key, offer)
        if len(unique) > limits.max_offers:
            raise TooManyOffers(f"it has more than {limits.max_offers:,} links and items (MOLE_MAX_OFFERS)")
    return tuple(unique.values())


@contextmanager
def _blaming_a_wall(page: Content) -> Iterator[None]:
    try:
        yield
    except PageError as error:
        try:
            _refuse_a_wall(page)
        except PageError as wall:
            raise PageError(f"{error}, since {wall}", retry=wall.retry) from None
        raise


def _refuse_a_wall(page: Content, *, rules_matched: bool = False) -> None:
    if page.format == "html" and may_be_a_wall(page.tree, page.text):
        refuse_a_wall(page.tree, page.text, read_main_text(page.tree), rules_matched=rules_matched)
