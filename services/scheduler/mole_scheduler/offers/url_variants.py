"""Knowing an item under a variant of its URL: another scheme, host, last slash, suffix or session id."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import structs

from mole.keys import url_hash
from mole.messages import Offer
from mole.rows import unpack_row, with_fields
from mole.spec.model import Detail, Source
from mole.url_variants import bare_address, bare_host, other_spellings
from mole.urls import origin_of
from mole_scheduler.stores.entries import EntryStore, Known
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_SAMPLE = 3
_MIDNIGHT = "T00:00:00Z"
_MOST_OF_ONE_NAME = 20
_TOKEN = re.compile(r"[?&;](?:s|sid|\w{0,8}sess\w{0,16})=[\w.!-]{16,}", re.IGNORECASE)


def items_by_url_variant(
    store: TaskStore, source: Source, unknown: Sequence[Offer], moved_to: str | None
) -> list[tuple[bytes, Task]]:
    """A site changes all its links at once, so a few of them show whether the rest are worth a look."""
    # Any other host, such as another language's, may have other pages at the same paths.
    former_hosts = {bare_host(moved_to): [origin_of(source.url).site]} if moved_to and source.url else {}

    def find(offers: Sequence[Offer]) -> Iterator[tuple[bytes, Task]]:
        links = ((offer, link) for offer in offers if (link := _link_of(offer, source)))
        spellings = {
            url_hash(url): offer
            for offer, link in links
            for url in other_spellings(link, former_hosts.get(bare_host(link), ()))
        }
        for spelling, task in store.with_urls(spellings):
            offer = spellings[spelling]
            is_its_own = source.name in task.sources and task.kind == offer.kind and not task.is_poll
            if is_its_own and task.variables == offer.variables and _title(task.row) == _title(offer.row):
                yield offer.key, task

    sample = [*unknown[:: max(1, len(unknown) // _SAMPLE)][:_SAMPLE], *unknown[-1:]]
    return list(find(unknown)) if any(find(sample)) else []


def entries_by_url_variant(
    store: TaskStore,
    entries: EntryStore,
    source: str,
    unknown: Mapping[int, Offer],
    listed: Collection[bytes],
) -> dict[int, Known]:
    """Pairs the places of entries with those of the same title and date that the feed no longer lists."""
    by_title: defaultdict[int, list[int]] = defaultdict(list)
    for place, offer in unknown.items():
        if offer.entry and offer.entry.title is not None:
            by_title[offer.entry.title].append(place)

    def places_for(known: Known) -> list[int]:
        entry = known.shown.entry
        return [
            place
            for place in by_title[entry.title or 0][:_MOST_OF_ONE_NAME]
            if (new := unknown[place].entry)
            # An entry that has lost its link may have lost its date too, and may get both back.
            and (new.date == entry.date or (None, None) in [(new.date, new.link), (entry.date, entry.link)])
        ]

    candidates = [
        each
        for each in entries.with_titles(source, list(by_title))
        if each.task_key not in listed and places_for(each)
    ]
    tasks, matches = store.find([known.task_key for known in candidates]), {}
    for known in candidates:
        task = tasks.get(known.task_key)
        same = (place for place in places_for(known) if task and _is_the_same(unknown[place], task))
        if (found := next(same, None)) is not None:
            matches[found] = known
            by_title[known.shown.entry.title or 0].remove(found)
    return matches


def is_url_variant(url: str, other: str) -> bool:
    return len({(bare_address(_without_tokens(each)), each.partition("#")[2]) for each in (url, other)}) == 1


def _without_tokens(url: str) -> str:
    plain = _TOKEN.sub("", url)
    return plain.replace("&", "?", 1) if "?" in url and "?" not in plain else plain


def _is_the_same(offer: Offer, task: Task) -> bool:
    old, new = unpack_row(task.row).fields, unpack_row(offer.row).fields
    if not old:  # its document is deleted, and its row with it
        return bool(task.url and "url" in new) and is_url_variant(task.url or "", new["url"])
    if "url" in old and "url" in new and is_url_variant(old["url"], new["url"]):
        return True
    says = [(each.get("summary"), each.get("text")) for each in (old, new)]
    has_lost_its_link = "url" in old and "url" not in new
    # Notices of one day may well share a title and a stock summary.
    has_its_moment = not new.get("published_at", _MIDNIGHT).endswith(_MIDNIGHT)
    return says[0] == says[1] and (has_lost_its_link or (has_its_moment and any(says[0])))


def with_stored_url(offer: Offer, task: Task, detail: Detail | None) -> Offer:
    """A link that differs only in what seems a session's id is no change."""
    old, new = unpack_row(task.row).fields.get("url"), unpack_row(offer.row).fields.get("url")
    if not (old and new) or _without_tokens(old) != _without_tokens(new):
        return offer
    if old == new and offer.url not in (None, new):
        return offer  # its row has the stored link already
    return with_fields(structs.replace(offer, url=offer.url and old, key=task.key), {"url": old}, detail)


def _link_of(offer: Offer, source: Source) -> str | None:
    """None for what is known by more than its link, and for a further feed or sitemap."""
    fields = unpack_row(offer.row).fields
    is_a_feed = not offer.row and (kind := source.kind(offer.kind)) and kind.is_feed
    return None if is_a_feed or "id" in fields else offer.url or fields.get("url")


def _title(row: bytes | None) -> object:
    return unpack_row(row).fields.get("title")
