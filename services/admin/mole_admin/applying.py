"""Saving files of sources, and what to say about an edit."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from mole.database.sources import plan_saving, save_as_planned, set_enabled, sources_by_name
from mole.spec.files import SourceFiles
from mole.spec.model import AUTO, Kind, Source
from mole.templates import names_in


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
    plan = list(plan_saving(sources, stored))
    for source, outcome in plan:
        old = stored[source.name].source if source.name in stored else None
        changes.append(Change(source.name, outcome, _differing_keys(old, source) if old else ()))
        warnings += edit_warnings(old, source)
    if paused := [
        each.name
        for each in sources
        if each.enabled is None and each.name in stored and not stored[each.name].enabled
    ]:
        warnings.append(f"still paused: {', '.join(paused)}. To go on: mole resume NAME")
    named = {source.name for source in sources}
    pruned = [name for name, row in stored.items() if prune and row.enabled and name not in named]
    if not dry_run:
        save_as_planned(connection, plan)
        for name in pruned:
            set_enabled(connection, name, False)
    return changes + [Change(name, "paused") for name in pruned], warnings


def _differing_keys(old: Source, new: Source) -> tuple[str, ...]:
    return tuple(
        key for key in Source.__struct_fields__ if repr(getattr(old, key)) != repr(getattr(new, key))
    )


def edit_warnings(old: Source | None, source: Source) -> Iterator[str]:
    if not source.url and (not old or old.url):
        yield f'{source.name} has no "url", so it is never polled. It takes pages from `mole submit`.'
    if (source.min_every or source.max_every) and source.every != AUTO:
        yield f'{source.name}: "min_every" and "max_every" do nothing without "every: auto".'
    if not old:
        return
    afresh = f"To start afresh: mole remove {source.name} --purge"
    if not old.pages and (old.crawling or source.crawling) and old.first_kind != source.first_kind:
        yield f"{source.name} now reads its pages in another way, and stores the same pages again. {afresh}"
    details = {kind.detail.kind for kind in old.pages.values() if kind.detail}
    for name, kind in old.pages.items():
        new = source.pages.get(name)
        if not (kind.fields or kind.format == "article"):
            continue
        if not new and name not in details:
            yield (
                f'{source.name} no longer has the kind "{name}". Its documents stay, and a kind'
                f" with another name stores the same pages again. {afresh}"
            )
        elif new and _identifying_rules(kind, name in details) != _identifying_rules(new, name in details):
            yield (
                f'{source.name}: the rules that tell the items of "{name}" apart have changed.'
                f" An item for which they give another value is stored again. {afresh}"
            )


def _identifying_rules(kind: Kind, is_a_detail: bool) -> object:
    if kind.each:
        by_url = kind.fields.get("url") or (kind.detail and names_in(kind.detail.template or ""))
        return kind.fields.get("id") or by_url or kind.fields
    return None if is_a_detail else (kind.method, kind.body)
