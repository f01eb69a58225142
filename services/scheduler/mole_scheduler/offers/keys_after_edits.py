"""Knowing an item again by a key that it had before its source was edited."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from msgspec import structs

from mole.database.seen_filter import SHARED_SCOPE
from mole.keys import item_key, link_identity, task_key
from mole.messages import Offer
from mole.secrets.url_credentials import put_back, split_login, with_login
from mole.spec.model import AUTO_ARTICLE, NO_IDENTITY, Source
from mole_scheduler.offers.variant_marks import link_of
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


def follow_edits(store: TaskStore, source: Source, offers: Sequence[Offer]) -> Sequence[Offer]:
    """The offers under today's names for their kinds. Each new key of an old item becomes its alias."""
    identity = source.identity
    if identity == NO_IDENTITY:
        return offers
    if identity.renamed:
        offers = [structs.replace(offer, kind=source.current_kind(offer.kind)) for offer in offers]
    if not (identity.former_rules or identity.former_kinds or identity.former_urls):
        return offers
    known = store.find([key for offer in offers for key in (offer.key, offer.listed_as) if key])
    former = {
        offer.key: (*offer.former_keys, *_by_url(source, offer))
        for offer in offers
        if offer.key not in known and offer.listed_as not in known
    }
    tasks = store.find([key for keys in former.values() for key in keys])
    marks = {key: _mark(key) for key in tasks}
    used = set(store.find(marks.values()))
    for new, keys in former.items():
        free = [key for key in keys if key in tasks and marks[key] not in used]
        if task := next((tasks[key] for key in free if source.name in tasks[key].sources), None):
            for key in new, *(marks[key] for key in free):
                store.alias(key, task)
            used.update(marks[key] for key in free)
        former[new] = tuple(key for key in keys if key not in tasks)  # those may have been compacted
    return [structs.replace(offer, former_keys=former.get(offer.key, ())) for offer in offers]


def in_former_scope(store: TaskStore, source: Source, unknown: Iterable[Offer]) -> dict[bytes, Task]:
    """An edit, such as adding `keep`, can move an automatic source out of the shared scope or into it."""
    if source.pages:
        return {}
    former_key = partial(task_key, SHARED_SCOPE) if source.scope(AUTO_ARTICLE) else source.unshared_key
    keys = {
        former_key(each.kind, each.url): each.key
        for each in unknown
        if each.url and each.kind == AUTO_ARTICLE
    }
    return {keys[key]: task for key, task in store.find(keys).items() if source.name in task.sources}


def _mark(key: bytes) -> bytes:
    """A former key hands its task on once. A later item that the old rules would confuse with it is new."""
    return item_key("", "", f"handed on {key.hex()}")


def _by_url(source: Source, offer: Offer) -> Iterator[bytes]:
    identity = source.identity
    if not (url := link_of(offer.url, offer.row)):
        return
    for kind in identity.former_kinds:
        yield from _page_keys(source, kind, url)
    for written in identity.former_urls:
        with_keys = put_back(url, Source("", written).with_credentials_hidden().credentials)
        for old in with_keys, with_login(with_keys, split_login(written)[1]):
            yield from _page_keys(source, source.key_name(offer.kind), old)
            yield source.item_key(offer.kind, link_identity(old))


def _page_keys(source: Source, kind: str, url: str) -> Iterator[bytes]:
    yield task_key(source.own_scope, kind, url)
    if kind == AUTO_ARTICLE:
        yield task_key(SHARED_SCOPE, kind, url)
