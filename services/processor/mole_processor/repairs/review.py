"""The background job: a proposal for each flagged source, and `repair: auto`."""

import logging
import time
from shlex import quote

from msgspec import msgpack, structs

from mole.clock import is_recent
from mole.database.bulk import chunks
from mole.database.lock import repair_lock
from mole.database.repairs import (
    SourceState,
    forget_proposals,
    repairs_of,
    save_proposal,
    scopes_with_a_proposal,
    states_of,
    suspect_sources,
)
from mole.database.sources import read_sources
from mole.errors import BadInput, NotFound, Outage
from mole.keys import fingerprint
from mole.source_history.proposals import Proposal, hash_rules, summarize, why_not_automatic
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.repairs.applying import EditedMeanwhile, apply_repairs
from mole_processor.repairs.breaks import alarming_kinds, flagged_kinds, last_worked_at
from mole_processor.repairs.kept_pages import kept_by_kind
from mole_processor.repairs.proposing import propose

log = logging.getLogger(__name__)

_TRY_AGAIN_AFTER = 3600


def review_sources(storage: Storage) -> list[str]:
    """Gives the names of those that it has repaired."""
    with storage.database.transaction(read_only=True) as connection:
        proposed = scopes_with_a_proposal(connection)
        suspects: list[tuple[Source, SourceState]] = []
        for names in chunks(suspect_sources(connection)):
            states, rows = states_of(connection, names), read_sources(connection, names)
            suspects += [
                (row.source, states[row.name])
                for row in rows
                if row.source and row.enabled and row.name in states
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
    """A fault with one source must not hold up the others, nor come again at every round."""
    with storage.archive.responses() as responses:
        leases = responses.leases_of(source.own_scope)
    kinds = flagged_kinds(source, state)
    basis = fingerprint(
        msgpack.encode(
            [source.pack(), source.repair, source.keep_pages, leases, state.documents, sorted(kinds)]
        )
    )
    try:
        return _propose_or_apply(storage, source, state, basis)
    except (EditedMeanwhile, NotFound):  # the next round sees the source as it is now
        return False
    except Outage:
        raise
    except Exception as error:
        log.exception("%s: looking for a repair failed", source.name)
        problem = f"looking for one failed with {type(error).__name__}. See the processor's log"
        _save(storage, source, Proposal(hash_rules(source), basis, problem=problem, made_at=time.time()))
        return False


def _propose_or_apply(storage: Storage, source: Source, state: SourceState, basis: int) -> bool:
    with storage.database.transaction(read_only=True) as connection:
        before, applied = repairs_of(connection, source.own_scope)
    if before and before.basis == basis and not _is_due_again(before):
        return False
    proposal = (
        Proposal(hash_rules(source)) if _is_only_down(storage, source, state) else propose(storage, source)
    )
    kinds, now = flagged_kinds(source, state), time.time()
    proposal = structs.replace(proposal, basis=basis, made_at=now)
    confirmed = tuple(
        each for each in proposal.repairs if each.repair.is_confirmed and each.repair.kind in kinds
    )
    if source.repair == "auto" and proposal.repairs:
        refusal = why_not_automatic(source, [each.repair for each in confirmed], applied, now)
        refusal = refusal or _apply(storage, source, structs.replace(proposal, repairs=confirmed), now)
        if not refusal:
            return True
        proposal = structs.replace(proposal, held_back=refusal)
    _save(storage, source, proposal)
    if proposal.repairs and not (before and before.id == proposal.id):
        changes = summarize(each.repair for each in proposal.repairs)
        log.warning(
            "%s: a repair is proposed: %s. See: mole repair %s", source.name, changes, quote(source.name)
        )
    return False


def _is_only_down(storage: Storage, source: Source, state: SourceState) -> bool:
    """No page has come since its rules last worked. An outage must not start a search for every source."""
    if alarming_kinds(source, state):
        return False
    kept = kept_by_kind(storage, source).get(source.first_kind)
    return not kept or kept.pages[0].fetched_at <= last_worked_at(source, state, source.first_kind, ())


def _is_due_again(proposal: Proposal) -> bool:
    """What stood in its way may pass with time, as a week's limit or a lack of memory does."""
    is_blocked = proposal.held_back or proposal.problem
    return bool(is_blocked) and not is_recent(proposal.made_at, _TRY_AGAIN_AFTER, time.time())


def _apply(storage: Storage, source: Source, proposal: Proposal, now: float) -> str | None:
    """Gives the reason if the new rules are refused."""
    try:
        apply_repairs(storage, source, proposal, now, is_automatic=True)
    except (EditedMeanwhile, NotFound):
        raise
    except BadInput as error:
        log.warning("%s: its repaired rules cannot be saved: %s", source.name, error)
        return f"the new rules cannot be saved: {str(error).rstrip('.')}"
    changes = summarize(each.repair for each in proposal.repairs)
    log.warning("%s: its rules were repaired automatically: %s", source.name, changes)
    return None


def _save(storage: Storage, source: Source, proposal: Proposal) -> None:
    with storage.database.transaction() as connection:
        save_proposal(connection, source.own_scope, proposal)
