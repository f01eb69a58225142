"""Responses that a browser or an app has captured, read as one page."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.messages import Body, Offer
from mole_processor.content.content import Content
from mole_processor.page_reader import PageResult, TooManyOffers, limited_offers, read_page
from mole_processor.rules.rule_run import RuleRun


def read_captured(body: Body, run: RuleRun) -> tuple[Content, PageResult]:
    """Gives the response that stands for the page, and the result of all of them.

    One that the rules cannot read is skipped, unless all are, since a regex may capture too much.
    """
    page: Content | None = None
    results: list[PageResult] = []
    errors: list[PageError] = []
    for_next, stands = None, False
    for part in bodies_in(body):
        own = run.afresh()
        try:
            found = read_page(response := own.open(part), own)
        except TooManyOffers:
            raise
        except PageError as error:
            errors.append(error)
            continue
        if not stands:
            page, stands = response, bool(found.offers or (found.fields and any(found.fields)))
        results.append(found)
        run.add(own)
        if found.offers or found.for_next or own.empty:  # the list's last response names the next page
            for_next = found.for_next
    if not page:
        raise errors[0]
    run.skipped = [str(error) for error in errors]
    fields = [each.fields for each in results if each.fields]
    return page, PageResult(
        limited_offers(_latest(chain.from_iterable(each.offers for each in results)), run.limits),
        reduce(lambda earlier, later: later.joined_to(earlier), fields) if fields else None,
        for_next,
        listing=results[-1].listing,
        next_page=results[-1].next_page,
    )


def bodies_in(body: Body) -> Iterator[Body]:
    end = 0
    for url, content_type, size in map(structs.astuple, body.parts):
        content, end = body.content[end : end + size], end + size
        yield structs.replace(body, url=url, content=content, content_type=content_type, parts=())


def _latest(offers: Iterable[Offer]) -> Iterable[Offer]:
    """An item keeps its first place and its last row. A bare link to it takes neither."""
    by_key: dict[bytes, Offer] = {}
    for offer in offers:
        if offer.row or offer.key not in by_key:
            by_key[offer.key] = offer
    return by_key.values()
