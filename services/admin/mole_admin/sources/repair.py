"""`mole repair`, as the command, the console and the API all do it."""

import time
from shlex import quote
from typing import NamedTuple

from mole.database.repairs import repairs_of, state_of
from mole.database.sources import usable_source
from mole.source_history.proposals import AppliedRepair, Proposal
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_admin.tasks.reread import Queued, describe_reread
from mole_processor.repairs.applying import Applied, apply_repairs, edited_meanwhile
from mole_processor.repairs.proposing import propose


class Outcome(NamedTuple):
    source: Source  # as it was
    proposal: Proposal
    problem: str | None  # why it is broken and has no repair
    earlier: list[AppliedRepair]
    applied: Applied | None = None


def repair_source(storage: Storage, name: str, apply: bool = False, id: str | None = None) -> Outcome:
    """`id` is that of the proposal which was shown. No other is applied in its place."""
    with storage.database.transaction(read_only=True) as connection:
        source = usable_source(connection, name)
        earlier = list(repairs_of(connection, source.own_scope).applied)
        poll_error = state_of(connection, name).poll_error
    proposal = propose(storage, source)
    if apply and id and id != proposal.id:
        raise edited_meanwhile(name)
    if not proposal.repairs:
        return Outcome(source, proposal, _problem(source, proposal, poll_error), earlier)
    applied = apply_repairs(storage, source, proposal, time.time()) if apply else None
    return Outcome(source, proposal, None, earlier, applied)


def describe_repaired(applied: Applied) -> str:
    name = applied.source.name
    reread = describe_reread(name, Queued(applied.lists, applied.pages))
    return f"Saved the new rules of {name}. {reread}"


def _problem(source: Source, proposal: Proposal, poll_error: str | None) -> str | None:
    if proposal.problem:
        return f"{proposal.problem}. To mend the rules yourself, see: mole try {quote(source.name)}"
    if poll_error and source.pages:
        return f"its last poll failed, and no kept page shows a rule that could be replaced: {poll_error}"
    return None
