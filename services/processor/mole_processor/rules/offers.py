"""The items of `each` and the links of `follow`, as offers."""

from collections.abc import Iterator

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import item_key, task_key
from mole.messages import Offer
from mole.spec.model import Kind, Source
from mole.units import parse_duration
from mole.urls import canonical
from mole_processor.context import Context
from mole_processor.rows import Row, hash_fields, item_offer
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import Missing, read_fields, read_values


def missing_rule(rule: str, selector: str | None) -> PageError:
    return PageError(f'the required rule {rule} ("{selector}") matched nothing')


def link_offers(scope: Scope, source: Source, name: str, kind: Kind, context: Context) -> Iterator[Offer]:
    for link in kind.follow:
        target = link.kind or name
        age = parse_duration(link.age) if link.age else None
        url = None
        for url in read_values(scope, structs.replace(link, type="url", many=True), context):
            yield Offer(task_key(source.scope(target), target, url), target, url, age=age, force=link.force)
        if link.required and url is None:
            raise missing_rule(f"{name}.follow", link.select or link.xpath or link.regex)


def row_offers(
    scope: Scope, source: Source, name: str, kind: Kind, context: Context, inherited: Fields, max_text: int
) -> Iterator[Offer]:
    if not kind.each:
        return
    items = scope.items(kind.each)
    if kind.each.required and not items:
        raise missing_rule(f"{name}.each", kind.each.select or kind.each.xpath)
    target = kind.detail.kind if kind.detail else name
    inherited = {field: value for field, value in inherited.items() if field != "id"}
    titles: dict[bytes, object] = {}
    for item in items:
        try:
            own = read_fields(item, kind.fields, context)
        except Missing:
            continue
        if not own:
            continue
        url, key = own.get("url"), None
        if "id" in own:
            key = item_key(source.name, target, f"id {own['id']}")
        elif url:
            key = (
                task_key(source.name, target, url)
                if kind.detail
                else item_key(source.name, target, _page(url))
            )
            # Pages list one story twice, and also different items under one link.
            label = own.get("title") or hash_fields(own)
            if titles.setdefault(key, label) != label:
                url = key = None
        if key is None:
            key = item_key(source.name, target, f"content {hash_fields(own, inherited.get('url'))}")
        yield item_offer(key, target, url, Row(inherited | own), kind.detail, max_text)


def _page(url: str) -> str:
    """With no page to fetch, a fragment is what tells the posts of one thread apart."""
    return f"url {canonical(url)} {url.partition('#')[2]}"
