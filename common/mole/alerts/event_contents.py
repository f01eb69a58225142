"""Giving stored events their documents and diffs, from the archive."""

from collections.abc import Iterator, Mapping, Sequence

from mole.alerts.events import Event, StoredEvent, Summary
from mole.archive.archive import Archive
from mole.database.tables import Cause
from mole.diff.documents import compare_documents, format_diff_briefly
from mole.documents import Document
from mole.units import format_time


def with_contents(archive: Archive, events: Sequence[StoredEvent]) -> Iterator[Event]:
    """Without those whose documents or versions have been deleted."""
    keys = {key for event in events for key in (event.summary.keys if event.summary else [event.key]) if key}
    current = {bytes.fromhex(document.id): document for document in archive.read(list(keys))}
    return filter(None, (_filled(archive, current, event) for event in events))


def _filled(archive: Archive, current: Mapping[bytes, Document], event: StoredEvent) -> Event | None:
    head = event.id, event.type, format_time(event.time)
    if event.problem:
        return Event(*head, problem=event.problem)
    if stored := event.summary:
        if not (documents := [current[key] for key in stored.keys if key in current]):
            return None
        cause = Cause(stored.cause).name.lower().replace("_", " ")
        return Event(*head, documents[0], summary=Summary(cause, stored.source, stored.count, documents))
    if not (event.key and (document := current.get(event.key))):
        return None
    if event.type == "new" and document.version == event.version:
        return Event(*head, document)
    first = event.previous or event.version - (event.type == "changed")
    if not (versions := [each.document for each in archive.history(event.key, first, event.version)]):
        return None
    has_a_diff = event.type == "changed" and len(versions) > 1  # `keep` may have deleted the old one
    diff = format_diff_briefly(compare_documents(versions[0], versions[-1])) if has_a_diff else None
    return Event(*head, versions[-1], diff)
