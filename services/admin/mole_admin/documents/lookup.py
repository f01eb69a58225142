"""Finding the one document that an id or a URL names."""

import re
from shlex import quote

from mole.archive.archive import Archive
from mole.database.document_tasks import document_tasks
from mole.database.engine import Connection
from mole.documents import Document
from mole.errors import BadInput, NotFound
from mole.keys import link_identity
from mole.secrets.url_credentials import printable_url
from mole.storage.storage import Storage
from mole.text import one_line
from mole.urls import lacks_only_a_scheme
from mole_admin.tasks.why import find_tasks

_MOST_LISTED = 20
_DELETED = 'was deleted with all its versions, by `mole delete`, "keep" or a purge.'


def find_document(storage: Storage, id_or_url: str) -> Document:
    text = id_or_url.strip()
    with storage.database.transaction(read_only=True) as connection:
        if re.fullmatch(r"[0-9a-fA-F]{32}", text):
            return _with_key(connection, storage.archive, bytes.fromhex(text))
        if "://" in text or lacks_only_a_scheme(text):
            return _with_url(connection, storage.archive, text)
    shown = printable_url(text)[:100]
    raise NotFound(f'"{shown}" is neither a URL nor the id of a document, which is 32 hexadecimal digits.')


def _with_key(connection: Connection, archive: Archive, key: bytes) -> Document:
    record = archive.records([key]).get(key)
    if record and (document := record.document):
        return document
    if record or any(task.deleted for task in document_tasks(connection, [key]).values()):
        raise NotFound(f"the document {key.hex()} {_DELETED}")
    raise NotFound(f"there is no document with the id {key.hex()}. It may have been deleted.")


def _with_url(connection: Connection, archive: Archive, text: str) -> Document:
    url, _, own, aliased = find_tasks(connection, text)
    tasks, shown = [*own, *aliased], printable_url(url)
    records = archive.records(task.key for task in tasks)
    # `shown` has placeholders for keys even if their source has been removed.
    stored = [each for form in dict.fromkeys([url, shown]) for each in archive.with_url(form)]
    stored += filter(None, (record.document for record in records.values()))
    pages = {task.key.hex() for task in tasks if task.url}
    found = list({each.id: each for each in stored if each.id in pages or _may_be_at(each, url)}.values())
    exact = [each for each in found if each.url in (url, shown)]
    alike = [each for each in found if each.url and link_identity(each.url) == link_identity(url)]
    found = exact or alike or found
    if len(found) > 1:
        raise BadInput(_describe_several(shown, found))
    if found:
        return found[0]
    if any(task.deleted for task in tasks) or any(not record.body for record in records.values()):
        raise NotFound(f"the document of {shown} {_DELETED}")
    raise NotFound(
        f'there is no document with the URL "{shown}". It may have been deleted. See: mole why {quote(shown)}'
    )


def _may_be_at(row: Document, url: str) -> bool:
    """Rows that link to different fragments are different items."""
    own, asked = (row.url or "").partition("#")[2], url.partition("#")[2]
    return not (own and asked) or own == asked


def _describe_several(url: str, found: list[Document]) -> str:
    lines = [f"{len(found):,} documents have the URL {url}", "Name one by its id:"]
    for each in found[:_MOST_LISTED]:
        facts = each.id, ", ".join(each.sources), (each.title or "")[:60], each.url if each.url != url else ""
        lines.append("  " + "  ".join(one_line(fact) for fact in facts if fact))
    if len(found) > _MOST_LISTED:
        lines.append(f"  and {len(found) - _MOST_LISTED:,} more")
    return "\n".join(lines)
