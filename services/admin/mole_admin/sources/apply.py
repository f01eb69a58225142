"""`mole apply`: saving files of sources, with warnings about their edits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mole.database.engine import Connection
from mole.database.repairs import read_repairs
from mole.database.sources import plan_saving, save_as_planned, set_enabled, sources_by_name
from mole.source_history.proposals import AppliedRepair, hash_rules, summarize
from mole.spec.files import SourceFiles
from mole.spec.model import AUTO, Source
from mole.units import format_minute
from mole_admin.sources.type_clashes import type_clashes


class Change(NamedTuple):
    name: str
    outcome: str
    keys: tuple[str, ...] = ()  # those that differ


def apply_sources(
    connection: Connection, given: SourceFiles, *, prune: bool, dry_run: bool
) -> tuple[list[Change], list[str]]:
    """What becomes of each source, and the warnings."""
    stored = sources_by_name(connection)
    sources = given.sources({name: row.source for name, row in stored.items()})
    changes, warnings = [], list(given.warnings)
    plan = list(plan_saving(connection, sources, stored))
    repairs = read_repairs(connection)
    for source, outcome in plan:
        old = stored[source.name].source if source.name in stored else None
        changes.append(Change(source.name, outcome, _differing_keys(old, source) if old else ()))
        warnings += edit_warnings(old, source)
        if old and (record := repairs.get(old.own_scope)):
            warnings += _undone_repairs(old, source, record.applied)
    edited = [source for source, outcome in plan if outcome != "unchanged"]
    warnings += type_clashes(edited, (row.source for row in stored.values() if row.source))
    left_as_is = (each.name for each in sources if each.enabled is None and each.name in stored)
    if paused := [name for name in left_as_is if not stored[name].enabled]:
        warnings.append(f"still paused: {', '.join(paused)}. To go on: mole resume NAME")
    named = {source.name for source in sources}
    prune = prune and bool(named)  # a file of alerts alone says nothing of sources
    pruned = [name for name, row in stored.items() if prune and row.enabled and name not in named]
    if not dry_run:
        save_as_planned(connection, plan)
        for name in pruned:
            set_enabled(connection, name, False)
    return changes + [Change(name, "paused") for name in pruned], warnings


def _undone_repairs(old: Source, new: Source, applied: Sequence[AppliedRepair]) -> list[str]:
    before, after = hash_rules(old), hash_rules(new)
    return [
        f"{new.name}: this undoes the repair of {format_minute(each.at)} ({summarize(each.repairs)})."
        for each in applied
        if each.old_rules == after != before
    ][-1:]


def _differing_keys(old: Source, new: Source) -> tuple[str, ...]:
    before, after = old.to_data(), new.to_data()
    return tuple(key for key in Source.__struct_fields__ if repr(before.get(key)) != repr(after.get(key)))


def edit_warnings(old: Source | None, source: Source) -> Iterator[str]:
    if not source.url and (not old or old.url):
        yield f'{source.name} has no "url", so it is never polled. It takes pages from `mole submit`.'
    if (source.min_every or source.max_every) and source.every != AUTO:
        yield f'{source.name}: "min_every" and "max_every" do nothing without "every: auto".'
