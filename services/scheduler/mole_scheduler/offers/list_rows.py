"""The rows of a list with no rules, beside what is stored: from that list, its feed or bare links."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from mole.documents import STANDARD_FIELDS, Fields, RelativeTime
from mole.messages import Offer
from mole.rows import CUT_MARK, stem_of, unpack_row, with_fields
from mole.spec.model import Detail
from mole.url_variants import folder_of
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_DATES_MAY_DIFFER_BY = 2 * 86_400


def is_list_row(row: bytes | None) -> bool:
    return unpack_row(row).from_list


def known_in_another_way(
    stores: Stores, source: str, unknown: Mapping[int, Offer], listed: Collection[Task | None]
) -> dict[int, Task]:
    """By their places, the tasks of rows that were stored as a feed's entries, and the other way round.

    Between these two, the link alone tells an item. Where the feed's leads through a tracker, the title does.
    """
    keys = {
        key: place
        for place, offer in unknown.items()
        if offer.entry and not offer.entry.link_repeats
        for key in (*offer.former_keys, offer.key)
    }
    found = {
        keys[key]: task
        for key, task in stores.tasks.find(keys).items()
        if source in task.sources and (is_list_row(unknown[keys[key]].row) or is_list_row(task.row))
    }
    taken = {*listed, *found.values()}
    titles = {
        place: offer.entry.title
        for place, offer in unknown.items()
        if place not in found and offer.entry and offer.entry.title is not None
    }
    alike = list(stores.entries.with_titles(source, set(titles.values())))
    counts = Counter([*titles.values(), *(known.shown.entry.title for known in alike)])
    namesakes = {
        known.shown.entry.title: known.task_key for known in alike if counts[known.shown.entry.title] == 2
    }
    tasks = stores.tasks.find(namesakes.values())
    for place, title in titles.items():
        task = tasks.get(namesakes.get(title, b""))
        if task and task not in taken and _is_the_same(unknown[place], task):
            found[place] = task
    return found


def _is_the_same(offer: Offer, task: Task) -> bool:
    new, old = unpack_row(offer.row), unpack_row(task.row)
    if new.from_list == old.from_list:
        return False
    links = [row.fields.get("url") for row in (new, old)]
    if links[0] and links[1] and folder_of(links[0]) == folder_of(links[1]):
        return False  # two pages of one section, under a title that has come up again
    times = [
        datetime.fromisoformat(time).timestamp()
        for row in (new, old)
        if (time := row.fields.get("published_at"))
    ]
    return len(times) < 2 or abs(times[0] - times[1]) <= _DATES_MAY_DIFFER_BY


def with_stored_values(
    offers: Sequence[Offer], known: Sequence[Task | None], detail: Detail | None
) -> list[Offer]:
    """What a list no longer shows, or shows less of, stays. But a cell of a column may be emptied."""
    columns: set[str] | None = None
    kept = list(offers)
    for place, (offer, task) in enumerate(zip(offers, known, strict=True)):
        if not (task and task.row) or task.row_hash == offer.row_hash:
            continue
        new, old = unpack_row(offer.row), unpack_row(task.row)
        if columns is None:
            columns = {
                name for each in offers for name in unpack_row(each.row).fields
            } - STANDARD_FIELDS.keys()
        names = old.fields.keys() - new.fields.keys() - columns - {CUT_MARK}
        names = (
            names | _shown_in_part(new.fields, old.fields)
            if new.from_list
            else names - STANDARD_FIELDS.keys()
        )
        if names and old.from_feed:
            kept[place] = with_fields(offer, {name: old.fields[name] for name in names}, detail)
    return kept


def _shown_in_part(new: Fields, old: Fields) -> set[str]:
    names = {
        name
        for name in ("title", "summary")
        if (stem := stem_of(new.get(name, ""))) and old.get(name, "").startswith(stem)
    }
    if (time := new.get("published_at")) and (stored := old.get("published_at")):
        is_vaguer = isinstance(time, RelativeTime) and not isinstance(stored, RelativeTime)
        names |= {"published_at"} if is_vaguer or time == f"{stored[:10]}T00:00:00Z" != stored else set()
    return names
