"""Deleting documents at once, with their versions and responses, whether a scheduler runs or not."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from mole.database.alert_stories import forget_stories
from mole.database.bulk import chunks
from mole.database.commands import BATCH_SIZE, Delete, send_batch
from mole.database.document_tasks import aliases_of, document_tasks
from mole.database.identities import Identities
from mole.database.repairs import forget_proposals, scopes_with_a_proposal
from mole.documents import Document
from mole.errors import BadInput, MoleError, Outage
from mole.index import Filter
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write


def check_ids(ids: Iterable[str], option: str) -> None:
    for each in ids:
        if not re.fullmatch(r"[0-9a-fA-F]{32}", each):
            raise BadInput(f'{option}: "{each}" is not the id of a document, which is 32 hexadecimal digits.')


def matching_documents(storage: Storage, where: Filter, ids: Collection[str]) -> Iterator[Document]:
    if not ids:
        yield from storage.archive.scan(where)
    named = dict.fromkeys(map(bytes.fromhex, ids))
    for keys in chunks(named):
        items = list(filter(where.admits, storage.archive.read(keys)))
        yield from items
        yield from (each for each in _attachments(storage, items) if bytes.fromhex(each.id) not in named)


def _attachments(storage: Storage, items: Collection[Document]) -> list[Document]:
    """Also those that only an earlier version links to."""
    ids, archive = {each.id for each in items}, storage.archive
    versions = (version.document for each in ids for version in archive.history(bytes.fromhex(each)))
    urls = {url for each in versions for url in each.enclosures}
    found = {each.id: each for url in urls for each in archive.with_url(url) if each.attached_to in ids}
    return list(found.values())


def delete_matching(storage: Storage, where: Filter, ids: Collection[str] = ()) -> int:
    """They stay seen."""
    prepare_to_write(storage)  # if the index is away, fail before anything has changed
    count = _delete(storage, matching_documents(storage, where, ids), tells_the_scheduler=True)
    if not ids:
        before = datetime.fromisoformat(where.before).timestamp() if where.before else None
        for scope in _scopes(storage, where.sources).values() if where.sources else [None]:
            storage.archive.delete_other_responses(scope, before)
    with storage.database.transaction() as connection:
        # Their evidence may quote what is deleted. A processor works them out again.
        forget_proposals(connection, scopes_with_a_proposal(connection))
    _free_space(storage)
    return count


def purge_documents(storage: Storage, name: str) -> int:
    """Those of this source alone. The scheduler sees to the others."""
    own = (each for each in storage.archive.scan(Filter.of_source(name)) if each.sources == [name])
    scope = _scopes(storage, [name])[name]
    storage.archive.delete_other_responses(scope)
    storage.archive.forget_scope(scope)
    count = _delete(storage, own, tells_the_scheduler=False)
    _free_space(storage)
    return count


def _free_space(storage: Storage) -> None:
    storage.archive.database.release_space()
    try:
        storage.archive.delete_discarded_objects()
    except Outage as outage:
        raise MoleError(
            f"{outage}. The documents are deleted. A processor deletes their responses once it can."
        ) from None


def _delete(storage: Storage, documents: Iterable[Document], *, tells_the_scheduler: bool) -> int:
    count = 0
    for chunk in chunks(documents, BATCH_SIZE):
        by_key = {bytes.fromhex(each.id): each for each in chunk}
        keys, keys_by_source = list(by_key), defaultdict(list)
        with storage.database.transaction() as connection:
            if tells_the_scheduler:  # it deletes them again, after any write that is under way
                send_batch(connection, None, Delete(keys, [each.source or "" for each in chunk]))
            forget_stories(connection, keys)
            tasks, aliases = document_tasks(connection, keys), aliases_of(connection, keys)
        for offered_as in (*keys, *aliases):
            for name in by_key[aliases.get(offered_as, offered_as)].sources:
                keys_by_source[name].append(offered_as)
        leases = {key: tasks[key].lease if key in tasks else 0 for key in keys}
        by_scope = {scope: keys_by_source[name] for name, scope in _scopes(storage, keys_by_source).items()}
        writes = storage.archive.delete(leases, by_scope, time.time())
        try:
            storage.write_to_index(writes)
        except Outage as outage:
            raise MoleError(f"{outage}. Run this again, and then `mole verify --repair`.") from None
        count += len(chunk)
    storage.index.refresh()
    return count


def _scopes(storage: Storage, names: Collection[str]) -> Mapping[str, str]:
    with storage.database.transaction(read_only=True) as connection:
        identities = Identities(connection, names)
    return {name: identities.scope_of(name) for name in names}
