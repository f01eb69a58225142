"""Saving a source's repaired rules, and queueing a reread of what the broken ones missed."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from mole.archive.responses import KeptTask
from mole.database.bulk import chunks
from mole.database.commands import BATCH_SIZE, Reread, send_batch
from mole.database.repairs import items_with_keys, lock_source, note_applied
from mole.database.sources import find_source, save_sources
from mole.errors import Conflict
from mole.messages import FIELD
from mole.source_history.proposals import AppliedRepair, Proposal, ProposedRepair, hash_rules, repaired
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.repairs.kept_pages import fields_of

# For a while a site may serve both designs, as when a cache holds the old one.
_BOTH_DESIGNS_FOR = 86_400


class EditedMeanwhile(Conflict):
    pass


class Applied(NamedTuple):
    source: Source  # as it is now
    lists: int  # the responses that are to be read again
    pages: int


def apply_repairs(
    storage: Storage, source: Source, proposal: Proposal, now: float, *, is_automatic: bool = False
) -> Applied:
    """All in one transaction. Raises EditedMeanwhile if the source is no longer the one it was made for."""
    missed = [batch for each in proposal.repairs for batch in _missed(storage, source, each)]
    repairs = [each.repair for each in proposal.repairs]
    with storage.database.transaction() as connection:
        lock_source(connection, source.name)
        stored = find_source(connection, source.name)
        if not stored.source or hash_rules(stored.source) != proposal.rules:
            raise edited_meanwhile(source.name)
        if is_automatic and not (stored.enabled and stored.source.repair == "auto"):
            raise edited_meanwhile(source.name)
        save_sources(connection, [mended := repaired(stored.source, repairs)], {source.name: stored})
        for since, kept in missed:
            send_batch(connection, source.name, Reread([each.key for each in kept], since))
        applied = AppliedRepair.of(stored.source, repairs, now, is_automatic=is_automatic)
        broken_at = {each.repair.kind: min(each.broken_at, now) for each in proposal.repairs}
        note_applied(connection, source.own_scope, structs.replace(applied, broken_at=broken_at))
    tasks = [each for _, kept in missed for each in kept]
    lists = sum(each.responses for each in tasks if each.is_list)
    return Applied(mended, lists, sum(not each.is_list for each in tasks))


def edited_meanwhile(name: str) -> EditedMeanwhile:
    return EditedMeanwhile(
        f"{name} or its site has changed since this repair was proposed, so nothing was saved."
        " Look at it again."
    )


def _missed(
    storage: Storage, source: Source, proposed: ProposedRepair
) -> Iterator[tuple[float, list[KeptTask]]]:
    """Batches of tasks, each with the time from which its responses are read."""
    since, earlier = proposed.since, max(0, proposed.since - _BOTH_DESIGNS_FOR)
    with storage.archive.responses() as responses:
        certain = {each.key: each for each in responses.tasks_of(source.own_scope, since)}
        possible = [
            each
            for each in responses.tasks_of(source.own_scope, earlier)
            if not (each.is_list or each.key in certain)
        ]
    for chunk in chunks(certain.values(), BATCH_SIZE):
        if kept := _of_the_kind(storage, source, proposed, chunk):
            yield since, kept
    for chunk in chunks(possible, BATCH_SIZE):
        if kept := _without_values(storage, proposed, _of_the_kind(storage, source, proposed, chunk)):
            yield earlier, kept


def _of_the_kind(
    storage: Storage, source: Source, proposed: ProposedRepair, kept: list[KeptTask]
) -> list[KeptTask]:
    with storage.database.transaction(read_only=True) as connection:
        tasks = items_with_keys(connection, [each.key for each in kept])
    kinds = {key: source.current_kind(task.kind) for key, task in tasks.items()}
    return [each for each in kept if kinds.get(each.key) == proposed.repair.kind]


def _without_values(storage: Storage, proposed: ProposedRepair, kept: list[KeptTask]) -> list[KeptTask]:
    """Those whose documents have none of the repaired fields, and so nothing to lose."""
    names = {each.path.removeprefix(FIELD) for each in proposed.repair.changes if each.path.startswith(FIELD)}
    documents = storage.archive.read([each.key for each in kept])
    filled = {document.id for document in documents if not names.isdisjoint(fields_of(document))}
    return [each for each in kept if names and each.key.hex() not in filled]
