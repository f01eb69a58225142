"""The items of `each` and the links of `follow`, as offers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import item_key
from mole.messages import Offer
from mole.page_request import PageRequest, pack_variables
from mole.spec.model import Detail, Source
from mole.units import parse_duration
from mole.urls import canonical
from mole_processor.context import Context
from mole_processor.rows import Row, hash_fields, item_offer, unpack_row
from mole_processor.rules.reading import Reading, describe_rule, link_paths
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import filled_url, find_matches, has_all, value_of, with_value


class _Request(NamedTuple):
    key: bytes
    url: str
    variables: bytes | None


def link_offers(scope: Scope, reading: Reading, fields: Fields, context: Context) -> Iterator[Offer]:
    for path, link in zip(link_paths(reading.kind), reading.kind.follow, strict=True):
        target, rule = link.kind or reading.name, structs.replace(link, type="url", many=True)
        age = parse_duration(link.age) if link.age else None
        for found in find_matches(scope, rule):
            url = value_of(found, rule, fields, context)
            if request := _request(reading.source, target, url, with_value(fields, found)):
                reading.matches[path] += 1
                yield Offer(request.key, target, url, age=age, force=link.force, variables=request.variables)
        if link.required and not reading.matches[path] and context.page == 1:
            raise PageError(reading.missing(path, link))


def row_offers(scope: Scope, reading: Reading, context: Context, max_text: int) -> Iterator[Offer]:
    source, name, kind = reading.source, reading.name, reading.kind
    if not kind.each:
        return
    items = scope.items(kind.each)
    reading.matches["each"] = len(items)
    if kind.each.required and not items and context.page == 1:
        raise PageError(f"the required rule {describe_rule(name, 'each', kind.each)} matched nothing")
    target = kind.detail.kind if kind.detail else name
    inherited = {field: value for field, value in reading.inherited.items() if field != "id"}
    labels: dict[object, object] = {}
    for item in items:
        own = reading.fields(item, context)
        if lacking := reading.lacking(own):
            reading.dropped[lacking] += 1
        if lacking or not own:
            continue
        known = reading.inherited | own
        request = _detail_request(source, kind.detail, known, own, context) if kind.detail else None
        page_key = None
        if "id" in own:
            identity = f"id {own['id']}"
        elif by_url := _claim_url(own, request, labels):
            identity, page_key = by_url, request and request.key
        else:
            identity, request = f"content {hash_fields(own, inherited.get('url'))}", None
        key = page_key or item_key(source.name, target, identity)
        offer = item_offer(key, target, request and request.url, Row(inherited | own), kind.detail, max_text)
        if kind.detail:
            listed_as = item_key(source.name, name, identity)
            offer = structs.replace(offer, listed_as=listed_as, variables=request and request.variables)
        yield offer


def with_detail_requests(
    offers: Iterable[Offer], source: Source, detail: Detail | None, context: Context
) -> Iterator[Offer]:
    """A feed's or a sitemap's offers. Each stays known by its link, whatever is asked for in its place."""
    is_plain = not detail or not (detail.template or source.needs(detail.kind))
    for offer in offers:
        if detail and not is_plain and offer.url and offer.kind == detail.kind:
            fields = unpack_row(offer.row).fields | {"url": offer.url}
            request = _detail_request(source, detail, fields, fields, context)
            if not (request or offer.row):
                continue
            offer = structs.replace(
                offer, url=request and request.url, variables=request and request.variables
            )
        yield offer


def _detail_request(
    source: Source, detail: Detail, known: Fields, own: Fields, context: Context
) -> _Request | None:
    values = with_value(known, own.get("url"))
    url = filled_url(detail.template, values, context) if detail.template else own.get("url")
    return _request(source, detail.kind, url, values)


def _request(source: Source, kind: str, url: str | None, values: Fields) -> _Request | None:
    if not url or not has_all(needs := source.needs(kind), values):
        return None
    variables = pack_variables(needs, values)
    return _Request(PageRequest(source, kind, variables).key(url), url, variables)


def _claim_url(fields: Fields, request: _Request | None, labels: dict[object, object]) -> str | None:
    """The identity that a URL gives an item, or None if a different item of this page has it."""
    if not (url := fields.get("url") or (request and request.url)):
        return None
    # With no page to fetch, a fragment is what tells the posts of one thread apart.
    identity = f"url {canonical(url)} {url.partition('#')[2]}"
    if request and request.variables and request.url == url:
        identity += f" {request.key.hex()}"  # one URL serves all, and the body tells them apart
    # Pages list one story twice, and also different items under one link.
    label = fields.get("title") or hash_fields(fields)
    return identity if labels.setdefault(request.key if request else identity, label) == label else None
