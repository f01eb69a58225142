"""The items of `each` and the links of `follow`, as offers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import url_hash
from mole.messages import Offer
from mole.page_request import PageRequest, pack_variables
from mole.rows import Row, hash_fields, item_offer, unpack_row
from mole.spec.model import Detail, Source
from mole.templates import names_in
from mole.units import parse_duration
from mole.urls import canonical
from mole_processor.context import Context
from mole_processor.rules.reading import Reading
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import filled_url, find_matches, has_all, value_of, with_value


class _Request(NamedTuple):
    key: bytes
    url: str
    variables: bytes | None


def link_offers(scope: Scope, reading: Reading, fields: Fields, context: Context) -> Iterator[Offer]:
    for path, link in zip(reading.kind.link_paths, reading.kind.follow, strict=True):
        target, rule = link.kind or reading.name, structs.replace(link, type="url", many=True)
        age = parse_duration(link.age) if link.age else None
        for found in find_matches(scope, rule):
            url = value_of(found, rule, fields, context)
            if request := _request(reading.source, target, url, with_value(fields, found)):
                reading.matches[path] += 1
                yield Offer(request.key, target, url, age=age, force=link.force, variables=request.variables)
        if link.required and not reading.matches[path] and context.page == 1:
            raise PageError(reading.missing(path, link))
        reading.note_if_empty(scope, path, link)


def row_offers(scope: Scope, reading: Reading, context: Context, max_text: int) -> Iterator[Offer]:
    source, name, detail = reading.source, reading.name, reading.kind.detail
    target = detail.kind if detail else name
    inherited = {field: value for field, value in reading.inherited.items() if field != "id"}
    rows = [
        (own, _detail_request(source, detail, reading.inherited | own, own, context) if detail else None)
        for own in reading.rows(scope, context)
    ]
    requests_by_url = Counter(url for url, _ in {(own.get("url"), each.key) for own, each in rows if each})
    labels: dict[object, object] = {}
    for own, request in rows:
        url, page_key = own.get("url"), None
        if detail and request and (not url or requests_by_url[url] > 1):
            # Not the request itself, or mending a template would make every item a new one.
            names = {*names_in(detail.template or ""), *source.needs(target)} & own.keys()
            address = f"request {hash_fields({name: own[name] for name in names}, inherited.get('url'))}"
        else:
            # With no page to fetch, a fragment is what tells the posts of one thread apart.
            address = f"url {canonical(url)} {url.partition('#')[2]}" if url else ""
        if "id" in own:
            identity = f"id {own['id']}"
        elif address and _claim(request.key if request else address, own, labels):
            identity, page_key = address, request and request.key
        else:
            identity, request = f"content {hash_fields(own, inherited.get('url'))}", None
        key = page_key or source.item_key(target, identity)
        offer = item_offer(key, target, request and request.url, Row(inherited | own), detail, max_text)
        if detail:
            listed_as = source.item_key(name, identity)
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
                offer,
                url=request and request.url,
                variables=request and request.variables,
                link_hash=url_hash(offer.url),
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


def _claim(place: object, fields: Fields, labels: dict[object, object]) -> bool:
    """Pages list one story twice, and also different items under one link. False for the later of those."""
    label = fields.get("title") or hash_fields(fields)
    return labels.setdefault(place, label) == label
