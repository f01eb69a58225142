"""Ids that start again on each item's page, as the posts of each thread may. The first page keeps them."""

from collections.abc import Collection, Sequence

from msgspec import structs

from mole.messages import Offer
from mole.rows import unpack_row
from mole.spec.model import Source
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


def with_ids_of_their_own(
    store: TaskStore, source: Source, page: Task, offers: Sequence[Offer]
) -> Sequence[Offer]:
    """Two pages may also list the same items, so most of the rows that share an id must be other items."""
    kind = source.kind(page.kind)
    if page.row is None or not kind or "id" not in kind.fields:
        return offers
    tasks = store.find([offer.key for offer in offers])
    shared = [
        each for each in offers if each.row and each.key in tasks and tasks[each.key].parent != page.as_parent
    ]
    keys = {each.key: source.item_key(each.kind, f"{each.key.hex()} on {page.as_parent}") for each in shared}
    others = sum(_is_another_item(tasks[each.key], each, kind.fields) for each in shared)
    if not (keys and (others >= len(shared) / 2 or store.find(keys.values()))):
        return offers
    return [
        structs.replace(each, key=keys[each.key], listed_as=None, former_keys=())
        if each.key in keys
        else each
        for each in offers
    ]


def _is_another_item(task: Task, offer: Offer, names: Collection[str]) -> bool:
    """And not the same one, edited."""
    old, new = unpack_row(task.row).fields, unpack_row(offer.row).fields
    words, others = (
        {word for name in names if name != "id" for word in str(row.get(name, "")).split()}
        for row in (old, new)
    )
    return len(words & others) < min(len(words), len(others)) / 2 or not (words or others)
