"""One fetched page to its document, its offers and its next page. No I/O.

Readers that most sources never need are imported on first use, since each child process starts afresh.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.messages import Body, Job, Listing, Offer, PageCursor, Withheld
from mole.rows import unpack_row
from mole.spec.model import AUTO_ATTACHMENT, AUTO_START, unpack_source
from mole_processor.content.content import Content
from mole_processor.content.meta_refresh import refresh_of
from mole_processor.crawling import read_crawled
from mole_processor.feeds.channel import Channel, read_channel, read_ttl
from mole_processor.files.attachments import attachment_offers
from mole_processor.files.formats import NoText
from mole_processor.normalizing.earlier_keys import with_former_links
from mole_processor.page_reader import MissingField, PageResult, limited_offers, read_page
from mole_processor.pages.captured_responses import bodies_in, read_captured
from mole_processor.pages.document_page import DocumentPage
from mole_processor.pages.pagination import next_of_a_list
from mole_processor.rules.keys_after_edits import with_former_keys
from mole_processor.rules.match_counts import count_matches
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import Extracted, Limits, TrialNotes


def extract(job: Job, body: Body, limits: Limits) -> Extracted:
    """Raises PageError if the page cannot be read."""
    source = unpack_source(job.rules)
    if not (kind := source.kind(job.kind)):
        raise PageError(f'the source no longer has a page kind "{job.kind}"')
    cursor, known = job.page_cursor or PageCursor(), job.notations or {}
    run = RuleRun(job, source, kind, unpack_row(job.row), cursor, limits, dict(known))
    if job.is_trial:
        run.near_misses, run.zoneless = {}, None if source.timezone else {}
    page = run.open(body)
    # A browser has followed a refresh already, and saved bytes lead nowhere.
    may_refresh = body.fetched_at and source.backend(job.kind) in ("http", "external")
    if run.is_crawled:  # it takes a refresh for a canonical link
        result = _crawl(page, body, run)
    elif may_refresh and (refresh := refresh_of(page, body, limits.max_redirects)):
        return Extracted(refresh=refresh)
    elif source.watches_with(job.kind) or (
        job.kind == AUTO_START and not source.read_as and page.file_format
    ):
        from mole_processor.watching.reader import read_watched

        page = run.open(next(bodies_in(body))) if body.parts else page
        result = read_watched(page, body, run)
        result = structs.replace(result, notes=_notes(page, body, run) if job.is_trial else None)
    else:
        result = _read(page, body, run)
    if source.attachments and result.document:
        from mole_processor.files.link_titles import link_titles

        attachments = attachment_offers(job, result.document, page.url, lambda: link_titles(page))
        offers = _with_attachments(result.offers, attachments)
        result = structs.replace(result, offers=limited_offers(offers, limits))
    return structs.replace(
        result,
        offers=with_former_links(result.offers, source, run.literal_urls),
        max_age=body.max_age,
        cookies=body.redirects.cookies if body.redirects and result.offers else (),
        notations=dict(run.notations.items() - known.items()) or None,
    )


def _with_attachments(offers: Sequence[Offer], attachments: Sequence[Offer]) -> Iterator[Offer]:
    """Of two offers of one file the first counts: a rule's, then the attachment, then a crawl's link."""
    yield from (each for each in offers if not each.crawl_link)
    yield from attachments
    yield from (each for each in offers if each.crawl_link)


def _crawl(page: Content, body: Body, run: RuleRun) -> Extracted:
    """A site's pages are of all sorts, so rules that do not fit one are no fault, and no drift."""
    views = [run.open(each) for each in bodies_in(body)] or [page]
    crawled = read_crawled(views, body.robots_tags, run)
    links, withheld = crawled.offers, crawled.withheld
    try:
        result = Extracted(withheld=withheld) if withheld else _read(page, body, run, links)
    except (MissingField, NoText) as error:
        result = Extracted(withheld=Withheld(str(error)))
    offers = limited_offers(chain(result.offers, links), run.limits)
    return structs.replace(result, offers=offers, matches=None, warnings=result.warnings + crawled.warnings)


def _read(page: Content, body: Body, run: RuleRun, links: tuple[Offer, ...] = ()) -> Extracted:
    """`links` are those that a crawl has found on it."""
    kind, is_first = run.kind, run.cursor.page == 1
    if not is_first and run.cursor.joins != run.gives_a_document:
        return Extracted()  # the rules have been edited since its first page
    page, found = read_captured(body, run) if body.parts else (page, read_page(page, run))
    if run.gives_a_document:
        result = DocumentPage(page, body, run, found, links).read()
    else:
        result = _list(page, body, run, found)
    # An unchanged page must still be read if its links, or the pages after it, are to be fetched again.
    timed = [rule for rule in (*kind.follow, kind.detail) if rule and (rule.force or rule.age)]
    goes_on = result.next and (result.next.joins or (kind.next and kind.next.until == "end"))
    is_enough = is_first and not (timed or goes_on)
    return structs.replace(
        result,
        offers=with_former_keys(found.offers, run, body),
        keep_validators=is_enough and all(offer.age is None for offer in found.offers),
        warnings=tuple(run.warnings()),
        notes=_notes(page, body, run) if run.job.is_trial else None,
        # A later page may lack what the first has, and an attachment says nothing of the rules.
        matches=count_matches(page, run, found) if is_first and run.job.kind != AUTO_ATTACHMENT else None,
        ttl=read_ttl(page.text) if kind.is_feed and page.format == "feed" else None,
    )


def _list(page: Content, body: Body, run: RuleRun, found: PageResult) -> Extracted:
    is_a_feed = run.kind.is_feed and not (body.parts or run.kind.unwrap)
    channel = read_channel(page) if is_a_feed else Channel()
    return Extracted(
        next=next_of_a_list(page, run, found, found.next_page or channel.next_page),
        listing=found.listing or (Listing(page.format == "html", channel.successor) if is_a_feed else None),
        dropped_rows=run.dropped_hash or None,
    )


def _notes(page: Content, body: Body, run: RuleRun) -> TrialNotes:
    if page.is_binary:
        return TrialNotes(url=page.url, is_a_file=True)
    return TrialNotes(
        dict(run.matches),
        run.near_misses or {},
        run.zoneless or {},
        page.decoded.encoding if page.decoded.guessed else None,
        is_xml=page.format == "xml",
        has_scripts=page.format == "html" and "<script" in page.text,
        url=page.url,
        captured=tuple(part.url for part in body.parts),
    )
