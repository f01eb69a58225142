"""Keeping the values that the row of a list with no rules has lost, as after a redesign. No I/O."""

from collections.abc import Sequence
from functools import cache

from msgspec import structs

from mole.documents import STANDARD_FIELDS, Fields, RelativeTime
from mole.messages import Offer
from mole.rows import CUT_MARK, Row, pack_row, stem_of, unpack_row, with_fields
from mole.spec.model import Detail
from mole_scheduler.task import Task


def with_stored_values(
    offers: Sequence[Offer], known: Sequence[Task | None], detail: Detail | None
) -> list[Offer]:
    """`known` has each offer's task."""
    columns = cache(
        lambda: {name for each in offers for name in unpack_row(each.row).fields} - STANDARD_FIELDS.keys()
    )
    kept = list(offers)
    for place, (offer, task) in enumerate(zip(offers, known, strict=True)):
        if task and task.row and task.row_hash != offer.row_hash:
            new, old = unpack_row(offer.row), unpack_row(task.row)
            if new.from_list and old.from_list:
                if old.fields["url"] in new.further_links:  # its document keeps that link
                    offer = structs.replace(offer, key=task.key, url=offer.url and old.fields["url"])
                    offer = with_fields(offer, {"url": old.fields["url"]}, detail)
                kept[place] = _row_over_row(offer, task.key, new.fields, old.fields, columns(), detail)
            elif not new.from_list and (old.from_list or old.listed):
                kept[place] = _entry_over_row(offer, new, old, detail)
    return kept


def _row_over_row(
    offer: Offer, key: bytes, new: Fields, old: Fields, columns: set[str], detail: Detail | None
) -> Offer:
    """What a list no longer shows, or shows less of, stays. But a column's cell may be emptied."""
    names = (old.keys() - new.keys() - columns - {CUT_MARK}) | _shown_in_part(new, old)
    if _differ_in_their_query(new["url"], old["url"]):
        # It is known as the same item, so the difference is only a token. Its document keeps its link.
        offer = structs.replace(offer, key=key)
        names.add("url")
    return with_fields(offer, {name: old[name] for name in names}, detail) if names else offer


def _entry_over_row(offer: Offer, new: Row, old: Row, detail: Detail | None) -> Offer:
    names = sorted(set(old.listed or old.fields) - new.fields.keys() - {CUT_MARK})
    offer = structs.replace(offer, row=pack_row(structs.replace(new, listed=tuple(names))))
    return with_fields(offer, {name: old.fields[name] for name in names}, detail)


def _differ_in_their_query(url: str, other: str) -> bool:
    return url != other and url.partition("?")[0] == other.partition("?")[0]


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
