"""Working out what would mend a source, with no fetch. It blocks, and needs a thread with no event loop."""

import asyncio
from collections.abc import Iterator
from shlex import join, quote

from mole.database.repairs import SourceState, is_any_deleted, seen_keys, state_of
from mole.database.seen_filter import SeenFilter
from mole.errors import PageError
from mole.source_history.proposals import Proposal, ProposedRepair, hash_rules, without_examples
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.repairs.breaks import failing_rules, last_worked_at, missing_paths, shrank_at
from mole_processor.repairs.kept_pages import KeptKind, kept_by_kind, search_in
from mole_processor.repairs.search import RepairSearch, SearchResult
from mole_processor.workers.analysis import analyze

_MOST_EXAMPLES = 3


def propose(storage: Storage, source: Source) -> Proposal:
    """With neither a repair nor a problem, nothing is broken."""
    with storage.database.transaction(read_only=True) as connection:
        state = state_of(connection, source.name)
    kept = kept_by_kind(storage, source) if source.pages else {}
    outcomes = [
        each for kind in source.pages for each in _for_kind(storage, source, state, kind, kept.get(kind))
    ]
    repairs = tuple(each for each in outcomes if isinstance(each, ProposedRepair))
    problem = "; ".join(each for each in outcomes if isinstance(each, str))
    return Proposal(hash_rules(source), repairs=repairs, problem=problem or None)


def _for_kind(
    storage: Storage, source: Source, state: SourceState, kind: str, kept: KeptKind | None
) -> Iterator[ProposedRepair | str]:
    """Its repair, or why it has none though it needs one."""
    failing = failing_rules(source, state, kind)
    # An item's page may well lack a field, so there must be a sign that its rules have broken.
    is_suspect = kept and (failing or kept.pages[0].is_list or kept.pages[0].is_pending)
    since = last_worked_at(source, state, kind, missing_paths(source, state, kind))
    search = search_in(storage, source, kind, kept, since) if kept and is_suspect else None
    if not (kept and search):
        yield from [_without_a_page(source, failing)] if failing else []
        return
    try:
        found = asyncio.run(analyze(search, storage.settings))
    except PageError as error:
        yield f'its kept pages of the kind "{kind}" could not be searched, since {error}'
        return
    if found.repair:
        yield _proposed(storage, source, state, kept, search, found)
    elif failing:
        problem = f"nothing in its kept pages can take the place of {' and '.join(failing)}"
        refetch = join(["mole", "refetch", source.name, "--page", kind, "--since", "7d"])
        has_only_new_items = not any(page.is_list or page.is_pending for page in kept.pages)
        hint = f". Pages whose values are known may show their new place: fetch some with `{refetch}`"
        yield problem + (hint if has_only_new_items and kind != source.first_kind else "")


def _without_a_page(source: Source, failing: list[str]) -> str:
    missing = f"no page is kept in which to look for a replacement of {' and '.join(failing)}"
    refetch = f"`mole refetch {quote(source.name)}`"
    if not source.keeps_pages_for:
        return f'{missing}, since its "keep_pages" is "never". Change that, and fetch them with {refetch}'
    return f'{missing}. They may be older than its "keep_pages". Fetch them with {refetch}'


def _proposed(
    storage: Storage,
    source: Source,
    state: SourceState,
    kept: KeptKind,
    search: RepairSearch,
    found: SearchResult,
) -> ProposedRepair:
    assert found.repair is not None
    paths, newest = {change.path for change in found.repair.changes}, kept.pages[0]
    if "each" in paths:  # it may have gone on matching, but other things, which lack the fields
        paths |= missing_paths(source, state, search.kind) - set(found.repair.not_found)
    since = min(last_worked_at(source, state, search.kind, paths), newest.fetched_at)
    if "each" in paths and newest.rows:
        since = min(since, shrank_at(kept.pages))
    items = [item for item in found.items if item.fetched_at >= since]
    keys = {key for item in items for key in item.keys}
    with storage.database.transaction(read_only=True) as connection:
        seen = seen_keys(connection, keys) | SeenFilter(connection, source.name).among(keys)
        # A list that could not be read is kept when one of its items is deleted, and must not be quoted.
        shows_a_deleted_item = is_any_deleted(connection, keys)
    repair = without_examples(found.repair) if shows_a_deleted_item else found.repair
    new = [item.label for item in items if seen.isdisjoint(item.keys)]
    to_read = sum(page.is_list and page.fetched_at >= since for page in kept.pages)
    may_bring_more = to_read > len(search.lists)
    return ProposedRepair(
        repair, since, len(new), tuple(new[:_MOST_EXAMPLES]), may_bring_more, newest.fetched_at
    )
