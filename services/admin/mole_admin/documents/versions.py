"""Choosing a document's versions, and the responses that they were read from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mole.archive.archive import Archive
from mole.archive.documents import Version
from mole.diff.documents import changed_fields, format_field_change
from mole.documents import Document
from mole.errors import BadInput, NotFound
from mole.messages import Body
from mole.text import one_line
from mole.units import count_of

_LONGEST_CHANGE = 60


class KeptBody(NamedTuple):
    url: str
    content_type: str
    content: bytes


def read_version(archive: Archive, document: Document, number: int | None = None) -> Version:
    """By default the latest."""
    latest = document.version or 1
    number = latest if number is None else number
    version = next(archive.history(bytes.fromhex(document.id), number), None) if number > 0 else None
    if not version or version.document.version != number:
        oldest = archive.oldest_version(bytes.fromhex(document.id))
        known = f"versions {oldest} to {latest}" if latest > 1 else "only version 1"
        known += ', since "keep" has deleted the earlier ones' if oldest > 1 else ""
        raise NotFound(f"the document {document.id} has no version {number}. It has {known}.")
    return version


def versions_to_compare(
    archive: Archive, document: Document, old: int | None, new: int | None
) -> tuple[Document, Document]:
    """By default `new` is the latest, and `old` the one before `new`."""
    after = read_version(archive, document, new).document
    if old is None and document.version == 1:
        raise BadInput(f"the document {document.id} has only one version, so there is nothing to compare.")
    if old is None and after.version == 1:
        raise BadInput("there is no version before version 1. Say which one to compare it from.")
    return read_version(archive, document, (after.version or 1) - 1 if old is None else old).document, after


def with_changes(versions: Iterable[Version]) -> Iterator[tuple[Document, str]]:
    """Each with a few words on how it differs from the one before it."""
    before: Document | None = None
    for document, _ in versions:
        changes = ["text"] if before and (before.text or "") != (document.text or "") else []
        for change in changed_fields(before, document) if before else ():
            line = format_field_change(change)
            changes.append(line if len(line) <= _LONGEST_CHANGE else change.name)
        yield document, one_line(", ".join(changes))
        before = document


def kept_bodies(archive: Archive, version: Version, part: int | None = None) -> list[KeptBody]:
    """One for each of its pages or captured responses, or only one of these. A row has that of its list."""
    document, reading = version
    with archive.responses() as responses:
        kept = responses.behind(bytes.fromhex(document.id), reading)
    what = f"version {document.version} of {document.id}"
    if not (kept or reading.lease):
        raise NotFound(
            f'no response is kept for {what}, which was stored before an upgrade brought "keep_pages".'
            " Later fetches are kept."
        )
    if not kept:
        also = " A list also goes when any of its documents is deleted." if reading.list_scope else ""
        raise NotFound(
            f'the response behind {what} is no longer kept, or never was. The source\'s "keep_pages"'
            f" says for how long they are.{also}"
        )
    bodies = [body for response in kept for body in split_body(response.body)]
    if part is not None and not 1 <= part <= len(bodies):
        raise NotFound(f"{what} has no part {part}. It was read from {count_of(len(bodies), 'response')}.")
    return bodies if part is None else [bodies[part - 1]]


def split_body(body: Body) -> Iterator[KeptBody]:
    content, start = body.decompressed().content, 0
    if not body.parts:
        yield KeptBody(body.url, body.content_type, content)
    for part in body.parts:
        yield KeptBody(part.url, part.content_type, content[start : start + part.size])
        start += part.size
