"""Reading a kept response by the rules that a repair has replaced, where those still worked.

Rules break at different times, and a new one may find wrong values in the design before it. No I/O.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from msgspec import structs

from mole.documents import Fields
from mole.messages import FIELD, Body, Job
from mole.rows import unpack_row
from mole.source_history.proposals import AppliedRepair
from mole.spec.model import Kind, Value, unpack_source
from mole_processor.workers.protocol import Extracted, Result

Extract = Callable[[Job, Body], Awaitable[Result]]


async def with_working_rules(job: Job, body: Body, applied: Sequence[AppliedRepair], extract: Extract) -> Job:
    """The job, with each replaced rule that finds something in this response in place of its successor."""
    source = unpack_source(job.rules)
    name = source.current_kind(job.kind)
    today = source.pages.get(name)
    if not (today and (replaced := _replaced_after(body.fetched_at or 0, name, today, applied))):
        return job

    def by(rules: Mapping[str, Value]) -> Job:
        pages = source.pages | {name: _with_rules(today, rules)}
        return structs.replace(job, rules=structs.replace(source, pages=pages).pack())

    async def read(rules: Mapping[str, Value]) -> Extracted:
        all_rules = {FIELD + field: rule for field, rule in today.fields.items()} | dict(rules)
        optional = {path: structs.replace(rule, required=False) for path, rule in all_rules.items()}
        result = await extract(by(optional), body)
        return result if isinstance(result, Extracted) else Extracted()

    old = await read(replaced)
    shares = old.matches.by_rule if old.matches else {}
    working = {path: rule for path, rule in replaced.items() if shares.get(path)}
    if "each" not in replaced:
        return by(working)
    # The old `each` may have gone on matching, but other things, such as a menu.
    if not _are_mostly_among(_rows(today, await read({})), old_rows := _rows(today, old)):
        return job
    fields = {path: rule for path, rule in working.items() if path != "each"}
    rows = _rows(today, await read(fields))
    keeps_all = len(rows) == len(old_rows) and all(map(set.issubset, old_rows, rows))
    return by(fields if keeps_all else working)


def _replaced_after(time: float, name: str, kind: Kind, applied: Sequence[AppliedRepair]) -> dict[str, Value]:
    """The rules of that time by their paths, except where a person has edited them since."""
    today = {"each": kind.each} | {FIELD + field: rule for field, rule in kind.fields.items()}
    replaced: dict[str, Value] = {}
    for each in reversed(applied):
        for repair in each.repairs:
            if repair.kind == name and time < each.broken_at.get(name, each.at):
                for change in repair.changes:
                    if change.new == replaced.get(change.path, today.get(change.path)):
                        replaced[change.path] = change.old
    return replaced


def _with_rules(kind: Kind, rules: Mapping[str, Value]) -> Kind:
    fields = {name: rules.get(FIELD + name, rule) for name, rule in kind.fields.items()}
    return structs.replace(kind, each=rules.get("each", kind.each), fields=fields)


def _rows(kind: Kind, page: Extracted) -> list[set[tuple[str, str]]]:
    """Each as the names and values that were read in the page."""
    names = {name for name, rule in kind.fields.items() if rule.reads_the_page}
    rows: list[Fields] = [unpack_row(offer.row).fields for offer in page.offers if offer.row]
    return [{(name, str(row[name])) for name in names & row.keys()} for row in rows]


def _are_mostly_among(rows: Sequence[set[tuple[str, str]]], others: Sequence[set[tuple[str, str]]]) -> bool:
    values = {value for row in others for value in row}
    return 2 * sum(not row.isdisjoint(values) for row in rows) > len(rows)
