"""The items of `each` and the links of `follow`, as offers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec import structs

from mole.documents import Fields, RelativeTime, TimeWithoutYear
from mole.errors import PageError
from mole.keys import link_identity, url_hash
from mole.messages import Offer
from mole.requests.page_request import PageRequest, pack_variables
from mole.requests.templates import names_in
from mole.rows import Row, hash_fields, item_offer, unpack_row
from mole.spec.model import Detail, Source, Value
from mole.units import parse_duration
from mole_processor.dates import parse_date
from mole_processor.normalizing.earlier_keys import with_former
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rules.rule_run import RuleRun
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import filled_url, find_matches, has_all, value_of, with_value

_LONGEST_DATE = 40
_ANY_TIME = 1e9


class _Request(NamedTuple):
    key: bytes
    url: str
    variables: bytes | None


class _Item(NamedTuple):
    own: Fields
    known_by: Fields
    request: _Request | None


def link_offers(scope: Scope, run: RuleRun, fields: Fields, context: PageContext) -> Iterator[Offer]:
    for path, link in zip(run.kind.link_paths, run.kind.follow, strict=True):
        target, rule = link.kind or run.job.kind, structs.replace(link, type="url", many=True)
        age = parse_duration(link.age) if link.age else None
        matches = list(find_matches(scope, rule))
        urls = read_in_two_passes(partial(_links, matches, rule, fields), context).value
        for found, url in zip(matches, urls, strict=True):
            if request := _request(run.source, target, url, with_value(fields, found)):
                run.matches[path] += 1
                yield Offer(request.key, target, url, age=age, force=link.force, variables=request.variables)
        if link.required and not run.matches[path] and context.page == 1:
            raise PageError(run.missing(path, link))
        run.note_if_empty(scope, path, link)


def _links(matches: list[Any], rule: Value, fields: Fields, context: PageContext) -> list[Any]:
    return [value_of(found, rule, fields, context) for found in matches]


def row_offers(scope: Scope, rule: Value, run: RuleRun, context: PageContext) -> Iterator[Offer]:
    scopes = run.items(scope, rule, context)
    read = read_in_two_passes(lambda context: [_read_item(each, run, context) for each in scopes], context)
    items = {n: item for n, item in enumerate(read.value) if run.keeps(item.own, scopes[n], context)}
    if read.is_ambiguous:
        # Always the same way, or an item would become another when its date is settled.
        one_way = structs.replace(read.context, date_order="dmy", decimal_mark=".", zoneless=None)
        items = {n: each._replace(known_by=run.read(scopes[n], one_way)) for n, each in items.items()}
    literal = {}
    if read.is_ambiguous or read.literal is not read.value:
        kept = {n: each for n, each in enumerate(read.literal) if each.own and not run.lacking(each.own)}
        literal = dict(_offers(kept, run))
    for n, offer in _offers(items, run, with_earlier_dates=True):
        is_exact = read.literal[n].own.keys() == items[n].known_by.keys()
        yield with_former(offer, literal[n], is_exact=is_exact) if n in literal else offer


def _read_item(scope: Scope, run: RuleRun, context: PageContext) -> _Item:
    own, detail = run.read(scope, context), run.kind.detail
    known = run.row.fields | own
    return _Item(own, own, _detail_request(run.source, detail, known, own, context) if detail else None)


def _offers(
    items: dict[int, _Item], run: RuleRun, *, with_earlier_dates: bool = False
) -> Iterator[tuple[int, Offer]]:
    """Items and offers are numbered by their place on the page."""
    source, name, detail = run.source, run.job.kind, run.kind.detail
    target = detail.kind if detail else name
    inherited = {field: value for field, value in run.row.fields.items() if field != "id"}

    def offer_of(
        own: Fields, identity: str, request: _Request | None = None, key: bytes | None = None
    ) -> Offer:
        key = key or source.item_key(target, identity)
        offer = item_offer(
            key, target, request and request.url, Row(inherited | own), detail, run.limits.max_text
        )
        if not detail:
            return offer
        listed_as = source.item_key(name, identity)
        return structs.replace(offer, listed_as=listed_as, variables=request and request.variables)

    def by_content(own: Fields, known_by: Fields) -> Offer:
        return offer_of(own, f"content {hash_fields(known_by, inherited.get('url'))}")

    requests = {(own.get("url"), request.key) for own, _, request in items.values() if request}
    requests_by_url = Counter(url for url, _ in requests)
    labels: dict[object, object] = {}
    for place, (own, known_by, request) in items.items():
        url = own.get("url")
        if detail and request and (not url or requests_by_url[url] > 1):
            # Not the request itself, or fixing a template would make every item a new one.
            names = {*names_in(detail.template or ""), *source.needs(target)} & own.keys()
            address = f"request {hash_fields({name: own[name] for name in names}, inherited.get('url'))}"
        else:
            # With no page to fetch, a fragment is what tells the posts of one thread apart.
            address = link_identity(url) if url else ""
        if "id" in known_by:
            offer = offer_of(own, f"id {known_by['id']}", request)
        elif address and _claim(request.key if request else address, known_by, labels):
            offer = offer_of(own, address, request, request and request.key)
        else:
            offer = by_content(own, known_by)
            for earlier in _earlier_dates(known_by) if with_earlier_dates else ():
                offer = with_former(offer, by_content(own | earlier, known_by | earlier), is_exact=False)
        yield place, offer


def _earlier_dates(fields: Fields) -> Iterator[Fields]:
    """Sites write "3 hours ago", then perhaps "5 March", and in the end the whole date."""
    for name, value in fields.items():
        if not (isinstance(value, str) and len(value) <= _LONGEST_DATE) or isinstance(value, RelativeTime):
            continue
        if any(map(str.isdigit, value)) and (time := parse_date(value, now=_ANY_TIME, order="dmy")):
            yield {name: RelativeTime(value)}
            if time == value and not isinstance(value, TimeWithoutYear):
                yield {name: TimeWithoutYear(value)}


def with_detail_requests(offers: Iterable[Offer], run: RuleRun, context: PageContext) -> Iterator[Offer]:
    """A feed's or a sitemap's offers. Each stays known by its link, whatever is asked for in its place."""
    source, detail = run.source, run.kind.detail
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
    source: Source, detail: Detail, known: Fields, own: Fields, context: PageContext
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
