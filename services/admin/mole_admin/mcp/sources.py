"""The tool that lists the sources and their health."""

from typing import Annotated, Literal

from pydantic import Field

from mole.storage.storage import Storage
from mole.text import cut
from mole.units import count_of
from mole_admin.mcp.shared import Limit, TextOffset, item, listing
from mole_admin.status.source_pages import page_of_sources
from mole_admin.status.sources import SourceStatus
from mole_admin.status.status import trouble
from mole_admin.stores.source_list import count_sources


def list_sources(
    storage: Storage,
    query: Annotated[str, Field(description="A part of a name, a URL or a tag.")] = "",
    state: Literal["any", "flagged", "ok", "paused"] = "any",
    limit: Limit = 20,
    offset: Annotated[TextOffset, Field(le=10**9)] = 0,
) -> str:
    """List the sites, feeds and pages that Mole follows, with their health. Those in trouble come first."""
    with storage.database.transaction(read_only=True) as connection:
        total = count_sources(connection)
        found = page_of_sources(connection, query, state.removeprefix("any"), offset, limit)
    status = trouble(storage.database)
    problems = {"archive": status.archive_problem, "index": status.index_problem}
    problems |= {stage.name: stage.problem_for_readers for stage in status.stages}
    heading = [
        f"Mole follows {count_of(total, 'source')}." + " None matches." * bool(total and not found),
        *(f"Problem with the {name}: {problem}" for name, problem in problems.items() if problem),
    ]
    items = (_entry(each.status) for each in found[:limit])
    return listing("\n".join(heading), items, offset + limit if found[limit:] else None)


def _entry(source: SourceStatus) -> str:
    counts = {"pending": source.pending, "retrying": source.retrying, "failed": source.failed}
    facts = [
        count_of(source.documents, "document"),
        *(f"{number:,} {what}" for what, number in counts.items() if number),
        f"polled {source.polled_at or 'never'}",
    ]
    return item(
        f"{source.name}: {source.state}",
        source.url,
        ", ".join(facts),
        source.problem and f"problem: {cut(source.problem, 400)}",
        source.last_failure and f"last failure: {cut(source.last_failure, 200)}",
        "a repair is proposed, which the user can accept in the console" if source.repair else None,
    )
