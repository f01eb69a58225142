"""The keys that a list's items had before the rules that tell them apart were edited."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from mole.errors import PageError
from mole.messages import Body, Offer
from mole.rows import unpack_row
from mole_processor.page_reader import read_page
from mole_processor.pages.captured_responses import read_captured
from mole_processor.rules.rule_run import RuleRun


def with_former_keys(offers: tuple[Offer, ...], run: RuleRun, body: Body) -> tuple[Offer, ...]:
    """Reads the page again by each of the kind's former rules."""
    source, name = run.source, run.job.kind
    if not (former_rules := source.identity.former_rules.get(name)):
        return offers
    items = [offer for offer in offers if offer.row]
    keys: dict[bytes, tuple[bytes, ...]] = {}
    for kind in reversed(former_rules if items else ()):
        its_source = structs.replace(source, pages=source.pages | {name: kind})
        former = replace(run.afresh(), source=its_source, kind=kind, near_misses=None)
        try:
            result = read_captured(body, former)[1] if body.parts else read_page(former.open(body), former)
        except PageError:
            continue  # the page has been redesigned since
        is_same_list = kind.each == run.kind.each and len(items) == len(result.offers)
        pairs = zip(items, result.offers, strict=True) if is_same_list else _alike(items, result.offers)
        for new, old in pairs:
            keys[new.key] = (*keys.get(new.key, ()), old.key, *filter(None, [old.listed_as]))
    return tuple(
        structs.replace(offer, former_keys=offer.former_keys + keys.get(offer.key, ())) for offer in offers
    )


def _alike(new: Sequence[Offer], old: Sequence[Offer]) -> Iterator[tuple[Offer, Offer]]:
    """Each old row with the first new one that has most of the values which only it has."""
    places: dict[str, int] = {}
    for place, offer in enumerate(new):
        for value in _values(offer):
            places.setdefault(value, place)
    values = list(map(_values, old))
    counts = Counter(value for each in values for value in each)
    for offer, own in zip(old, values, strict=True):
        votes = Counter(places[value] for value in own if counts[value] == 1 and value in places)
        for place, _ in votes.most_common(1):
            yield new[place], offer


def _values(offer: Offer) -> list[str]:
    return [f"{name} {value}" for name, value in unpack_row(offer.row).fields.items()]
