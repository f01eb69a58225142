"""The keys that an offer has when read literally. It may be stored under them, and must stay one document."""

from collections.abc import Iterable, Mapping

from msgspec import structs

from mole.messages import EarlierKey, Offer
from mole.requests.page_request import PageRequest
from mole.spec.model import Source


def with_former(offer: Offer, former: Offer, *, is_exact: bool) -> Offer:
    """Unless it `is_exact`, the former key may be another item's too."""
    if (former.key, former.row_hash) == (offer.key, offer.row_hash):
        return offer
    keys = (former.key,) if is_exact and former.key != offer.key else ()
    return structs.replace(
        offer,
        earlier_keys=(*offer.earlier_keys, EarlierKey(former.key, former.row_hash)),
        former_keys=(*offer.former_keys, *keys),
    )


def with_former_links(
    offers: Iterable[Offer], source: Source, literal_urls: Mapping[str, str]
) -> tuple[Offer, ...]:
    """For offers that are only links. `literal_urls` is the context's."""

    def with_its_link(offer: Offer) -> Offer:
        if offer.row or not (literal := literal_urls.get(offer.url or "")):
            return offer
        key = PageRequest(source, offer.kind, offer.variables).key(literal)
        return with_former(offer, structs.replace(offer, key=key), is_exact=True)

    return tuple(map(with_its_link, offers) if literal_urls else offers)
