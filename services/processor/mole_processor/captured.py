"""Responses that a browser or an app has captured, read as one page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain

from msgspec import structs

from mole.errors import PageError
from mole.messages import Body
from mole_processor.content import Content
from mole_processor.page_reader import Said, TooManyOffers, limited_offers, read_page
from mole_processor.rules.reading import Reading
from mole_processor.work import Limits


def bodies_in(body: Body) -> Iterator[Body]:
    if not body.parts:
        yield body
    end = 0
    for url, content_type, size in map(structs.astuple, body.parts):
        content, end = body.content[end : end + size], end + size
        yield structs.replace(body, url=url, content=content, content_type=content_type, parts=())


def read_captured(responses: Iterable[Content], reading: Reading, limits: Limits) -> Said:
    """One that the rules cannot read is passed over, unless all are, since a regex is a wide net."""
    said: list[Said] = []
    errors: list[PageError] = []
    for response in responses:
        own = replace(reading, matches=Counter(), dropped=Counter(), empty=[])
        try:
            said.append(read_page(response, own, limits))
        except TooManyOffers:
            raise
        except PageError as error:
            errors.append(error)
            continue
        reading.add(own)
    if not said:
        raise errors[0]
    reading.passed_over = [str(error) for error in errors]
    fields = [each.fields for each in said if each.fields]
    # The last response with anything in it knows the way on.
    last = next((each for each in reversed(said) if each.offers or each.for_next), said[-1])
    return Said(
        limited_offers(chain.from_iterable(each.offers for each in said), limits),
        reduce(lambda earlier, later: later.joined_to(earlier), fields) if fields else None,
        last.for_next,
    )
