"""What the rows of a list with no rules need beyond what a feed's entries do."""

from collections.abc import Sequence

from msgspec import structs

from mole.messages import Offer
from mole.rows import unpack_row
from mole.spec.model import AUTO_FEED, Source
from mole_scheduler.offers.lost_fields import LostFields
from mole_scheduler.offers.row_recognition import is_list_row, recognise
from mole_scheduler.offers.stored_values import with_stored_values
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task


class ListRows:
    def __init__(self, stores: Stores) -> None:
        self._stores, self._lost_fields = stores, LostFields(stores)

    def tasks_of(
        self, parent: Task, offers: Sequence[Offer], matched: list[Task | None], *, may_know: bool
    ) -> list[Task | None]:
        """Even at a first poll, a page's rows may have come before its feed, or after it."""
        if may_know or parent.kind == AUTO_FEED or self._has_a_feed(parent):
            return recognise(self._stores, parent.source, offers, matched)
        return matched

    def with_kept_values(
        self, source: Source, parent: Task, offers: Sequence[Offer], known: Sequence[Task | None], now: float
    ) -> Sequence[Offer]:
        """A feed that loses a field is flagged. A list with no rules may be redesigned, and just goes on."""
        kind = source.kind(parent.kind)
        own = [task if task and task.source == source.name else None for task in known]
        pairs = list(zip(with_stored_values(offers, own, kind.detail if kind else None), own, strict=True))
        if is_list_row(offers[0].row):
            return [self._renew_link(offer, task, parent, now) for offer, task in pairs]
        of_a_feed = [None if _replaces_a_list_row(offer, task) else task for offer, task in pairs]
        return self._lost_fields.with_kept_values(parent, [offer for offer, _ in pairs], of_a_feed, now)

    def _renew_link(self, offer: Offer, task: Task | None, parent: Task, now: float) -> Offer:
        """An old token may have expired, so the next fetch takes the new one. That causes no fetch."""
        if not (task and task.url and offer.url) or offer.url == task.url:
            return offer
        if offer.url == unpack_row(offer.row).fields["url"] != unpack_row(task.row).fields.get("url"):
            return offer  # the item has moved
        if not (parent.is_rereading or task.is_dropped):
            task.url = offer.url
            self._stores.tasks.save(task, now)
        return structs.replace(offer, url=task.url)

    def _has_a_feed(self, page: Task) -> bool:
        record = self._stores.stats.get(page.source).history.polls.list_record
        return bool(record and record.feed)


def keeps_its_entry(task: Task, offer: Offer, parent: Task) -> bool:
    """An entry says more than a row. So a row leaves it be, and it takes a row's place without a fetch."""
    if is_list_row(offer.row):
        return task.source == parent.source and _was_stored_from_a_feed(task)
    if _replaces_a_list_row(offer, task):
        task.watch_hash = offer.watch_hash  # another wording of its title is no edit
    return False


def is_new_in_this_poll(task: Task, parent: Task) -> bool:
    """What the feed has only just given does not show that a further page has reached the known items."""
    return parent.is_further_list and task.poll == parent.poll


def _replaces_a_list_row(offer: Offer, task: Task | None) -> bool:
    return task is not None and task.row_hash != offer.row_hash and is_list_row(task.row)


def _was_stored_from_a_feed(task: Task) -> bool:
    row = unpack_row(task.row)
    return row.from_feed and not row.from_list
