"""Keeping the values that the row of a list with no rules has lost, as after a redesign. No I/O."""

from collections.abc import Sequence

from msgspec import structs

from mole.documents import STANDARD_FIELDS, Fields, RelativeTime
from mole.messages import Offer
from mole.rows import CUT_MARK, stem_of, unpack_row, with_fields
from mole.spec.model import Detail
from mole_scheduler.task import Task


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
        if new.from_list and old.from_list and _differ_in_their_query(new.fields["url"], old.fields["url"]):
            # It is known as the same item, so the difference is only a token.
            offer = structs.replace(offer, url=offer.url and old.fields["url"], key=task.key)
            names.add("url")
        if names and old.from_feed:
            kept[place] = with_fields(offer, {name: old.fields[name] for name in names}, detail)
    return kept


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
