"""A source's proposed and applied repairs, as the commands, the console and the API show them."""

from collections.abc import Iterable, Iterator
from shlex import quote

from msgspec import Struct

from mole.repairs import Repair
from mole.source_history.proposals import AppliedRepair, Proposal, as_written, summarize
from mole.units import count_of, format_minute, format_time


class Change(Struct):
    rule: str
    old: str
    new: str
    confirmed: bool
    evidence: str
    examples: tuple[str, ...]


class ProposalStatus(Struct):
    id: str
    confirmed: bool
    changes: list[Change]
    not_found: list[str]  # the rules that match nothing, and stay as they are
    new_items: int
    new_examples: list[str]
    notes: list[str]


class AppliedStatus(Struct):
    at: str
    automatic: bool
    changes: list[Change]


def proposal_status(proposal: Proposal) -> ProposalStatus | None:
    if not (repairs := [each.repair for each in proposal.repairs]):
        return None
    status = ProposalStatus(
        proposal.id,
        all(repair.is_confirmed for repair in repairs),
        _changes(repairs),
        [f"{repair.kind}.{path}" for repair in repairs for path in repair.not_found],
        sum(each.new_items for each in proposal.repairs),
        [example for each in proposal.repairs for example in each.new_examples],
        [],
    )
    status.notes = list(_notes(proposal, status))
    return status


def applied_status(applied: AppliedRepair) -> AppliedStatus:
    return AppliedStatus(format_time(applied.at), applied.is_automatic, _changes(applied.repairs))


def describe_applied(name: str, applied: AppliedRepair) -> str:
    return (
        f"its rules were repaired automatically at {format_minute(applied.at)}: {summarize(applied.repairs)}."
        f" For a file that holds them, see: mole repair {quote(name)}"
    )


def change_lines(changes: Iterable[Change]) -> Iterator[str]:
    for change in changes:
        yield f"{change.rule}: {change.old} → {change.new}"
        yield f"   {change.evidence}"
        yield from (f"   - {example}" for example in change.examples)


def _changes(repairs: Iterable[Repair]) -> list[Change]:
    return [
        Change(
            f"{repair.kind}.{each.path}",
            as_written(each.old),
            as_written(each.new),
            each.is_confirmed,
            each.evidence,
            each.examples,
        )
        for repair in repairs
        for each in repair.changes
    ]


def _notes(proposal: Proposal, status: ProposalStatus) -> Iterator[str]:
    if status.new_items:
        at_least = "at least " if any(each.may_bring_more for each in proposal.repairs) else ""
        examples = ", ".join(f'"{each}"' for each in status.new_examples)
        such_as = ", such as" if status.new_items > len(status.new_examples) else ":"
        yield f"It would bring {at_least}{count_of(status.new_items, 'new item')}{such_as} {examples}."
    if status.not_found:
        yield f"Nothing was found in place of {' and '.join(status.not_found)}, which it leaves unchanged."
    if proposal.problem:
        yield f"Besides, {proposal.problem}."
    if unconfirmed := [change.rule for change in status.changes if not change.confirmed]:
        yield f"Known items have not confirmed {' and '.join(unconfirmed)}, so check the examples first."
    if proposal.held_back:
        yield f"It is not applied automatically, since {proposal.held_back}."
