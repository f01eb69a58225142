"""Knowing a feed's entries again, although feeds change and repeat their guids, links and titles."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from mole_scheduler.stores.entries import Known, Shown, identifiers


def match_entries(offered: Sequence[Shown], known: Collection[Known]) -> dict[int, Known]:
    """Pairs the places of offered entries with known ones: the best pairs first, and each entry once."""
    by_identifier = defaultdict(list)
    for candidate in known:
        for identifier in identifiers(candidate.shown):
            by_identifier[identifier].append(candidate)
    pairs = {
        (-likeness, place, candidate.task_key): candidate
        for place, shown in enumerate(offered)
        for identifier in identifiers(shown)
        for candidate in by_identifier.get(identifier, ())
        if (likeness := _likeness(shown, candidate.shown)) >= 2
    }
    matches: dict[int, Known] = {}
    taken: set[bytes] = set()
    for (_, place, task_key), candidate in sorted(pairs.items()):
        if place not in matches and task_key not in taken:
            matches[place] = candidate
            taken.add(task_key)
    return matches


def _likeness(new: Shown, old: Shown) -> int:
    a, b = new.entry, old.entry
    pairs = (a.guid, b.guid), (a.link, b.link), (a.title, b.title), (a.date, b.date)
    return sum(x is not None and x == y for x, y in pairs) + 2 * (new.row_hash == old.row_hash)
