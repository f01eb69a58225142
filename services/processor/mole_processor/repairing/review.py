"""The background job: a proposal for each flagged source, and `repair: auto`."""

import logging
import time
from contextlib import suppress
from shlex import quote

from msgspec import msgpack, structs

from mole.database.bulk import chunks
from mole.database.lock import repair_lock
from mole.database.repairs import (
    SourceState,
    forget_proposals,
    repairs_of,
    save_proposal,
    scopes_with_a_proposal,
    state_of,
    suspect_sources,
)
from mole.database.sources import read_sources
from mole.errors import BadInput
from mole.keys import fingerprint
from mole.source_history.proposals import Proposal, summarize, why_not_automatic
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.repairing.applying import apply_repairs
from mole_processor.repairing.breaks import flagged_kinds
from mole_processor.repairing.proposing import propose

log = logging.getLogger(__name__)


def review_sources(storage: Storage) -> list[str]:
    """Gives the names of those that it has repaired."""
    with storage.database.transaction(read_only=True) as connection:
        proposed = scopes_with_a_proposal(connection)
        rows = [
            row for names in chunks(suspect_sources(connection)) for row in read_sources(connection, names)
        ]
        suspects = [
            (row.source, state_of(connection, row.name)) for row in rows if row.source and row.enabled
        ]
    flagged = [(source, state) for source, state in suspects if flagged_kinds(source, state)]
    if over := proposed - {source.own_scope for source, _ in flagged}:
        with storage.database.transaction() as connection:
            forget_proposals(connection, over)
    if not flagged:
        return []
    with repair_lock(storage.database) as is_held:
        return [source.name for source, state in flagged if is_held and _review(storage, source, state)]


def _review(storage: Storage, source: Source, state: SourceState) -> bool:
    with storage.database.transaction(read_only=True) as connection:
        before, applied = repairs_of(connection, source.own_scope)
    with storage.archive.responses() as responses:
        leases = responses.leases_of(source.own_scope)
    kinds = flagged_kinds(source, state)
    basis = fingerprint(
        msgpack.encode(
            [source.pack(), source.repair, source.keep_pages, leases, state.documents, sorted(kinds)]
        )
    )
    if before and before.basis == basis:
        return False
    proposal, now = structs.replace(propose(storage, source), basis=basis), time.time()
    confirmed = tuple(
        each for each in proposal.repairs if each.repair.is_confirmed and each.repair.kind in kinds
    )
    if source.repair == "auto" and proposal.repairs:
        refusal = why_not_automatic(source, [each.repair for each in confirmed], applied, now)
        if not refusal:
            return _apply(storage, source, structs.replace(proposal, repairs=confirmed), now)
        proposal = structs.replace(proposal, held_back=refusal)
    with storage.database.transaction() as connection:
        save_proposal(connection, source.own_scope, proposal)
    if proposal.repairs and not (before and before.id == proposal.id):
        changes = summarize(each.repair for each in proposal.repairs)
        log.warning(
            "%s: a repair is proposed: %s. See: mole repair %s", source.name, changes, quote(source.name)
        )
    return False


def _apply(storage: Storage, source: Source, proposal: Proposal, now: float) -> bool:
    with suppress(BadInput):  # it has been edited or removed meanwhile
        apply_repairs(storage, source, proposal, now, is_automatic=True)
        changes = summarize(each.repair for each in proposal.repairs)
        log.warning("%s: its rules were repaired automatically: %s", source.name, changes)
        return True
    return False
