"""Knowing an item again whose row is read otherwise than when it was stored, though the item is the same."""

from collections import defaultdict
from collections.abc import Sequence

from mole.keys import item_key
from mole.messages import EarlierKey, Entry, Offer
from mole_scheduler.offers.dedup import switch_url
from mole_scheduler.stores.entries import EntryStore, Known, Shown
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task

_NO_ENTRY = Entry(None, None, None, None)


class EarlierKeys:
    def __init__(self, store: TaskStore, entries: EntryStore) -> None:
        self._tasks = store
        self._entries = entries

    def adopt(self, parent: Task, offers: Sequence[Offer], now: float) -> None:
        """Afterwards the offers find those tasks, which take their new rows without a fetch."""
        if changed := [offer for offer in offers if offer.earlier_keys and not offer.entry]:
            self._adopt_tasks(parent, changed, offers, now)
        if changed := [offer for offer in offers if offer.earlier_keys and offer.entry]:
            self._adopt_entries(parent, changed, offers, now)

    def _adopt_tasks(self, parent: Task, changed: list[Offer], offers: Sequence[Offer], now: float) -> None:
        tasks = self._tasks.find([offer.key for offer in offers])
        listed, unknown = set(tasks.values()), [offer for offer in changed if offer.key not in tasks]
        for offer in changed:
            if offer.row and (task := tasks.get(offer.key)):
                for former in offer.earlier_keys:
                    self._carry_over(task, former, offer, parent, now)
        found = self._tasks.find([former.key for offer in unknown for former in offer.earlier_keys])
        claimed = self._tasks.find(list(map(_claim_on, found)))
        for offer in unknown:
            for former in offer.earlier_keys:
                if not (task := found.get(former.key)) or task.is_dropped:
                    continue
                if former.key not in offer.former_keys:
                    # Rows that differ only in their date share this key, and just one of them is that task.
                    is_free = task not in listed and _claim_on(former.key) not in claimed
                    if not (is_free and task.row_hash == former.row_hash and task.poll != parent.poll):
                        continue
                    self._tasks.alias(_claim_on(former.key), task)
                listed.add(task)
                self._tasks.alias(offer.key, task)
                self._carry_over(task, former, offer, parent, now)
                break

    def _adopt_entries(self, parent: Task, changed: list[Offer], offers: Sequence[Offer], now: float) -> None:
        listed = {offer.row_hash for offer in offers}
        wanted = {former.row_hash for offer in changed for former in offer.earlier_keys} - listed
        if not (stored := self._with_rows(parent.source, wanted)):
            return
        known_as_they_are = self._with_rows(parent.source, {offer.row_hash for offer in changed})
        tasks = self._tasks.find([known.task_key for alike in stored.values() for known in alike])
        adopted = []
        for offer in changed:
            assert offer.entry is not None
            for former in () if offer.row_hash in known_as_they_are else offer.earlier_keys:
                if alike := stored.get(former.row_hash):
                    same_guid = (each for each in alike if each.shown.entry.guid == offer.entry.guid)
                    alike.remove(known := next(same_guid, alike[0]))
                    adopted.append(Known(known.task_key, Shown(offer.entry, offer.row_hash)))
                    if task := tasks.get(known.task_key):
                        self._carry_over(task, former, offer, parent, now)
                    break
        self._entries.save(parent.source, adopted)

    def _with_rows(self, source: str, row_hashes: set[int | None]) -> dict[int | None, list[Known]]:
        by_row = defaultdict(list)
        for known in self._entries.candidates(source, [Shown(_NO_ENTRY, each) for each in row_hashes]):
            by_row[known.shown.row_hash].append(known)
        return by_row

    def _carry_over(self, task: Task, former: EarlierKey, offer: Offer, parent: Task, now: float) -> None:
        if task.row_hash != former.row_hash or task.source != parent.source or task.deleted:
            return
        if offer.row_hash == former.row_hash and offer.url == task.url:
            return
        task.watch_hash = offer.watch_hash
        switch_url(task, offer)
        self._tasks.save(task, now)


def _claim_on(key: bytes) -> bytes:
    return item_key("", "", f"claim {key.hex()}")
