"""Reading one response by its kind's rules, as a feed, as an article or as a file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import ENTRIES, Listing, Offer
from mole.rows import NO_TEXT
from mole.spec.model import AUTO_ATTACHMENT
from mole_processor.article import read_article, read_main_text
from mole_processor.content.content import Content
from mole_processor.content.html_text import html_title_of
from mole_processor.content.html_tree import language_of
from mole_processor.discovery.link_filters import names_a_document
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages.challenge_and_login import may_be_block_page, refuse_block_page
from mole_processor.error_pages.detection import refuse_in_place_of_a_list
from mole_processor.files.formats import NoText
from mole_processor.files.line_ends import unwrapped_text
from mole_processor.files.properties import name_in
from mole_processor.files.reader import read_file
from mole_processor.language import stated_language
from mole_processor.rules.html_scope import CssScope
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.next_page import find_next, is_empty_value
from mole_processor.rules.offers import link_offers, row_offers, with_detail_requests
from mole_processor.rules.rule_run import RuleRun, describe_rule
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import open_scope, unwrapped
from mole_processor.rules.values import read_fields
from mole_processor.workers.protocol import Limits


class TooManyOffers(PageError):
    pass


class MissingField(PageError):
    pass


class PageResult(NamedTuple):
    offers: tuple[Offer, ...] = ()
    fields: PageFields | None = None  # if it gives a document
    for_next: Fields | None = None  # the values of the next request, if there is one
    html_title: str = ""  # where it has no other title
    listing: Listing | None = None  # these two: see Listed
    next_page: str | None = None


def read_page(page: Content, run: RuleRun) -> PageResult:
    kind, is_first = run.kind, page.context.page == 1
    if page.is_binary:
        return _read_binary(page, run)
    if run.job.kind == AUTO_ATTACHMENT and not page.is_plain_text:
        _refuse_block_page(page)
        raise PageError("it is a web page, not the file")
    if not is_first and is_empty_value(page.text):
        return PageResult()
    if kind.unwrap:
        with _blaming_block_page(page):
            inner = unwrapped(page, kind.unwrap, run)
            if not inner and is_first and (kind.unwrap.required or run.gives_a_document):
                rule = describe_rule(run.job.kind, "unwrap", kind.unwrap)
                raise PageError(f"the rule {rule} matched nothing")
        if not inner:
            _refuse_block_page(page)
            return PageResult()
        page = inner
    if (kind.is_feed or kind.format == "article") and (not page.text or page.text.isspace()):
        raise PageError("it is empty", retry=True)
    if kind.is_feed:
        return _read_feed(page, run)
    if kind.format == "article" and page.is_plain_text:
        text = unwrapped_text(page.text)
        return PageResult(fields=PageFields({}, {"text": text} if text else {}))
    return _read_by_rules(page, run)


def _read_binary(page: Content, run: RuleRun) -> PageResult:
    """An item keeps its row, whatever has become of its text."""
    if page.context.page > 1 or not run.gives_a_document or not (page.file_format or run.row.fields):
        raise PageError(f"it is not text ({page.content_type or 'no content type'})")
    found: Fields = {"enclosures": [page.url]}
    try:
        found |= read_file(page, run) if page.file_format or _is_meant_as_a_file(page, run) else {}
    except NoText as lack:
        if not run.row.fields:
            raise
        found[NO_TEXT] = str(lack)
        found |= {"title": name} if (name := name_in(page.url)) else {}
    # Selectors are for the kind's web pages. A regex or a template fits a file's text too.
    rules = {name: rule for name, rule in run.kind.typed_fields.items() if not (rule.select or rule.xpath)}
    by_rules = read_fields(JsonScope(found.get("text")), rules, run.row.fields, page.context)
    for name in run.row.fields.keys() & {"title", "published_at"}:
        found.pop(name, None)  # a page may make them more exact, but a file's own are not to be trusted
    return PageResult(fields=PageFields(by_rules, found))


def _is_meant_as_a_file(page: Content, run: RuleRun) -> bool:
    """Unlike a podcast's episode, of which nobody expects text."""
    is_typed = any(word in page.content_type for word in ("pdf", "msword", "officedocument", "opendocument"))
    return is_typed or names_a_document(page.url) or run.job.kind == AUTO_ATTACHMENT


def _read_feed(page: Content, run: RuleRun) -> PageResult:
    from mole_processor.discovery.automatic_offers import automatic_offers

    kind, listed = run.kind, automatic_offers(page, run)
    offers = limited_offers(with_detail_requests(listed.offers, run, page.context), run.limits)
    run.empty += [] if offers else [ENTRIES]
    if not kind.next:
        return PageResult(offers, listing=listed.listing, next_page=listed.next_page)
    for_next = find_next(page, open_scope(page, None, xpath=kind.uses_xpath), run, {})
    return PageResult(offers, None, for_next)


def _read_by_rules(page: Content, run: RuleRun) -> PageResult:
    kind = run.kind
    with _blaming_block_page(page):
        scope = open_scope(page, kind.format, xpath=kind.uses_xpath, remove=kind.remove)
        fields = _fields(page, scope, run) if run.gives_a_document else {}
        rows = row_offers(scope, kind.each, run, page.context) if kind.each else ()
        links = link_offers(scope, run, run.row.fields | fields, page.context) if kind.follow else ()
        offers = limited_offers(chain(rows, links), run.limits)
        for_next = find_next(page, scope, run, fields)
    if not run.gives_a_document:
        if not offers:
            _refuse_block_page(page)
        if isinstance(scope, CssScope) and not run.is_crawled:
            refuse_in_place_of_a_list(page, html_title_of(page.tree), has_offers=bool(offers))
        return PageResult(offers, None, for_next)
    rules_matched = bool(fields) and fields.keys() == kind.fields.keys()
    if kind.format != "article":
        _refuse_block_page(page, rules_matched=rules_matched)
        html_title = html_title_of(page.tree) if "title" not in fields and page.format == "html" else ""
        guessed = _stated_language(page) | _linked_files(page, run)
        return PageResult(offers, PageFields(fields, guessed), for_next, html_title)
    guessed = read_article(page.tree, page.context, page.url)
    refuse_block_page(page.tree, page.text, guessed.get("text", ""), rules_matched=rules_matched)
    return PageResult(offers, PageFields(fields, guessed), for_next)


def _stated_language(page: Content) -> Fields:
    language = stated_language(language_of(page.tree)) if page.has_tree else None
    return {"language": language} if language else {}


def _linked_files(page: Content, run: RuleRun) -> Fields:
    """For `attachments`, where a page is read by rules and none of them names its files."""
    if not run.source.attachments or "enclosures" in run.kind.fields or page.format != "html":
        return {}
    files = read_article(page.tree, page.context, page.url).get("enclosures")
    return {"enclosures": files} if files else {}


def _fields(page: Content, scope: Scope, run: RuleRun) -> Fields:
    fields = run.fields(scope, page.context)
    lacking, rule = run.lacking(fields), run.kind.next
    if page.context.page > 1:
        # It need not repeat the first page's fields. And if no page promised it, it may be past the end.
        text = run.kind.fields.get("text")
        is_due = text and text.required and rule and rule.reads_the_page
        lacking = "text" if is_due and "text" not in fields else None
    if lacking:
        raise MissingField(run.missing_field(lacking))
    return fields


def limited_offers(offers: Iterable[Offer], limits: Limits) -> tuple[Offer, ...]:
    unique: dict[bytes, Offer] = {}
    for offer in offers:
        unique.setdefault(offer.key, offer)
        if len(unique) > limits.max_offers:
            raise TooManyOffers(f"it has more than {limits.max_offers:,} links and items (MOLE_MAX_OFFERS)")
    return tuple(unique.values())


@contextmanager
def _blaming_block_page(page: Content) -> Iterator[None]:
    try:
        yield
    except PageError as error:
        try:
            _refuse_block_page(page)
        except PageError as blocked:
            raise PageError(f"{error}, since {blocked}", retry=blocked.retry) from None
        raise


def _refuse_block_page(page: Content, *, rules_matched: bool = False) -> None:
    if page.format == "html" and may_be_block_page(page.tree, page.text):
        refuse_block_page(page.tree, page.text, read_main_text(page.tree), rules_matched=rules_matched)
