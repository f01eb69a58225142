"""Knowing the row of a list with no rules again, though it was stored from a feed or under another link."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import product
from typing import NamedTuple

from mole.link_tokens import opaque_parameters, parameters_of, without_parameters, without_query
from mole.messages import Offer
from mole.rows import Row, unpack_row
from mole.source_history.feed_comparison import link_of
from mole.url_variants import folder_of
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_DATES_MAY_DIFFER_BY = 2 * 86_400
_MOST_PAIRS = 400  # with one title
_LEAST_ROWS, _NEARLY_ALL = 3, 0.8  # in which a token changes at once


class _Relinked(NamedTuple):
    """An offer that has a stored item's title and time, but another link."""

    place: int
    task: Task
    link: str
    stored: str


def is_list_row(row: bytes | None) -> bool:
    return unpack_row(row).from_list


def recognise(
    stores: Stores, source: str, offers: Sequence[Offer], known: Sequence[Task | None]
) -> list[Task | None]:
    """Gives each offer's task. `known` has those that were matched as a feed's entries are."""
    tasks = list(known)
    for find in _by_link, _by_further_link, _by_title:
        if unknown := {place: offer for place, offer in enumerate(offers) if not tasks[place]}:
            taken = set(tasks)
            for place, task in find(stores, source, offers, unknown):
                if not tasks[place] and task not in taken:
                    tasks[place] = task
                    taken.add(task)
    return tasks


def _by_link(
    stores: Stores, source: str, _: Sequence[Offer], unknown: Mapping[int, Offer]
) -> Iterator[tuple[int, Task]]:
    """Between a row and an entry the link is enough, since they may word a title differently."""
    places = {
        key: place
        for place, offer in unknown.items()
        if offer.entry and not offer.entry.link_repeats
        for key in (*offer.former_keys, offer.key)
    }
    for key, task in stores.tasks.find(places).items():
        if source in task.sources and (is_list_row(unknown[places[key]].row) or is_list_row(task.row)):
            yield places[key], task


def _by_further_link(
    stores: Stores, source: str, _: Sequence[Offer], unknown: Mapping[int, Offer]
) -> Iterator[tuple[int, Task]]:
    """A meeting may be stored under its agenda, and be listed by its minutes once it has some."""
    if not (rules := stores.sources.source(source)):
        return
    rows = {place: unpack_row(offer.row) for place, offer in unknown.items()}
    places = {
        rules.page_key(unknown[place].kind, link): place
        for place, row in rows.items()
        for link in row.further_links
    }
    for key, task in stores.tasks.find(places).items():
        # A row may also link to an earlier item, such as the one that it replaces.
        new, old = rows[places[key]].fields, unpack_row(task.row).fields
        name = "published_at" if "published_at" in new.keys() & old.keys() else "title"
        if source in task.sources and is_list_row(task.row) and new.get(name) == old.get(name):
            yield places[key], task


def _by_title(
    stores: Stores, source: str, offers: Sequence[Offer], unknown: Mapping[int, Offer]
) -> Iterator[tuple[int, Task]]:
    """For a feed's link through a tracker, and a row's link that has a new token at each visit."""
    places = defaultdict(list)
    for place, offer in unknown.items():
        if offer.entry and offer.entry.title is not None:
            places[offer.entry.title].append(place)
    namesakes = defaultdict(list)
    for known in stores.entries.with_titles(source, places):
        namesakes[known.shown.entry.title or 0].append(known.task_key)
    few = {title: keys for title, keys in namesakes.items() if len(keys) * len(places[title]) <= _MOST_PAIRS}
    if not (tasks := stores.tasks.find([key for keys in few.values() for key in keys])):
        return
    relinked = []
    for title, keys in few.items():
        for place, task in product(places[title], filter(None, map(tasks.get, keys))):
            new, old = unpack_row(unknown[place].row), unpack_row(task.row)
            if not _are_of_one_time(new, old):
                continue
            link, stored = new.fields.get("url"), old.fields.get("url")
            if len(keys) == len(places[title]) == 1 and _may_be_its_tracker(new, old):
                yield place, task
            elif link and stored and (new.from_list or old.from_list):
                relinked.append(_Relinked(place, task, link, stored))
    tokens = _tokens_among(relinked, offers, unknown) if relinked else set()
    for place, task, link, stored in relinked:
        if without_parameters(link, tokens) == without_parameters(stored, tokens):
            yield place, task


def _tokens_among(
    relinked: Sequence[_Relinked], offers: Sequence[Offer], unknown: Container[int]
) -> set[str]:
    """The parameters that look opaque, have changed in nearly all rows at once, and tell no rows apart."""
    changed: defaultdict[str, set[int]] = defaultdict(set)
    opaque: defaultdict[str, set[int]] = defaultdict(set)
    for place, _, link, stored in relinked:
        if without_query(link) == without_query(stored):
            names = {name for name, _ in parameters_of(link).items() ^ parameters_of(stored).items()}
            for name in names:
                changed[name].add(place)
            for name in names & (opaque_parameters(link) | opaque_parameters(stored)):
                opaque[name].add(place)
    links = [link_of(offer) for offer in offers]
    kept = Counter(
        name for place, link in enumerate(links) if place not in unknown for name in parameters_of(link)
    )
    tokens = {
        name
        for name, places in changed.items()
        if len(places) >= max(_LEAST_ROWS, _NEARLY_ALL * (len(places) + kept[name]))
        and 2 * len(opaque[name]) > len(places)
    }
    return tokens if len({without_parameters(link, tokens) for link in links}) == len(set(links)) else set()


def _may_be_its_tracker(new: Row, old: Row) -> bool:
    """Not if they are two pages of one section, under a title that has come up again."""
    link, other = new.fields.get("url"), old.fields.get("url")
    return new.from_list != old.from_list and not (link and other and folder_of(link) == folder_of(other))


def _are_of_one_time(*rows: Row) -> bool:
    stated = [row.fields.get("published_at") for row in rows if "published_at" not in row.relative]
    times = [datetime.fromisoformat(time).timestamp() for time in stated if time]
    return len(times) < 2 or abs(times[0] - times[1]) < _DATES_MAY_DIFFER_BY
