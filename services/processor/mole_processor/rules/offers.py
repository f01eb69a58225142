"""The items of `each` and the links of `follow`, as offers."""

from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import item_key, task_key
from mole.messages import Offer
from mole.spec.model import Kind, Source, Value
from mole.units import parse_duration
from mole.urls import canonical
from mole_processor.context import Context
from mole_processor.rows import Row, hash_fields, item_offer
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import Missing, read_fields, read_values


def describe_rule(path: str, rule: Value) -> str:
    return f'{path} ("{rule.select or rule.xpath or rule.regex}")'


def missing_value(path: str, rule: Value) -> str:
    return f"the required rule {describe_rule(path, rule)} gave no {rule.type or 'value'}"


def link_offers(scope: Scope, source: Source, name: str, kind: Kind, context: Context) -> Iterator[Offer]:
    for link in kind.follow:
        target = link.kind or name
        age = parse_duration(link.age) if link.age else None
        url = None
        for url in read_values(scope, structs.replace(link, type="url", many=True), context):
            yield Offer(task_key(source.scope(target), target, url), target, url, age=age, force=link.force)
        if link.required and url is None:
            raise PageError(missing_value(f"{name}.follow", link))


def row_offers(
    scope: Scope,
    source: Source,
    name: str,
    context: Context,
    inherited: Fields,
    max_text: int,
    dropped: Counter[str],
) -> Iterator[Offer]:
    """Counts in `dropped` the rows that lacked each required field."""
    kind = source.pages.get(name)
    if not kind or not kind.each:
        return
    items = scope.items(kind.each)
    if kind.each.required and not items:
        raise PageError(f"the required rule {describe_rule(f'{name}.each', kind.each)} matched nothing")
    target = kind.detail.kind if kind.detail else name
    inherited = {field: value for field, value in inherited.items() if field != "id"}
    labels: dict[str, object] = {}
    for item in items:
        try:
            own = read_fields(item, kind.fields, context)
        except Missing as missing:
            dropped[missing.args[0]] += 1
            continue
        if not own:
            continue
        url, page_key = own.get("url"), None
        if "id" in own:
            identity = f"id {own['id']}"
        elif url and (by_url := _claim_url(url, own, labels, has_page=bool(kind.detail))):
            identity = by_url
            page_key = task_key(source.name, target, url) if kind.detail else None
        else:
            identity, url = f"content {hash_fields(own, inherited.get('url'))}", None
        key = page_key or item_key(source.name, target, identity)
        offer = item_offer(key, target, url, Row(inherited | own), kind.detail, max_text)
        yield (
            structs.replace(offer, listed_as=item_key(source.name, name, identity)) if kind.detail else offer
        )


def _claim_url(url: str, fields: Fields, labels: dict[str, object], *, has_page: bool) -> str | None:
    """The identity that the URL gives an item, or None if a different item of this page has it."""
    page = canonical(url)
    # With no page to fetch, a fragment is what tells the posts of one thread apart.
    identity = f"url {page} {url.partition('#')[2]}"
    # Pages list one story twice, and also different items under one link.
    label = fields.get("title") or hash_fields(fields)
    return identity if labels.setdefault(page if has_page else identity, label) == label else None
