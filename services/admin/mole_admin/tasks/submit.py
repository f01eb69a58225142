"""`mole submit`: sending known pages to the scheduler, and counting which of them are new."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Literal

from mole.database.alert_summaries import forget_told_tallies
from mole.database.bulk import chunks
from mole.database.commands import BATCH_SIZE, Submit, send_batch, waiting_batches
from mole.database.engine import Connection, Session
from mole.database.seen_filter import SHARED_SCOPE, SeenFilter, keys_to_look_for
from mole.database.sources import announce_rules
from mole.database.tables import Cause
from mole.errors import BadInput
from mole.keys import task_key
from mole.requests.page_request import PageRequest
from mole.secrets.url_credentials import split_login
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.stores.keys_on_disk import KeysOnDisk
from mole_admin.stores.task_keys import keys_offered_by, known_keys

Counts = Counter[Literal["queued", "seen", "deleted", "repeated"]]
_MOST_TOLD = 50  # one by one, in alerts


def check_submittable(source: Source, kind: str) -> None:
    if needs := source.needs(kind):
        raise BadInput(f'the kind "{kind}" needs "${{{needs[0]}}}" from the page that leads to it.')


def submit_urls(
    session: Session, source: Source, kind: str, urls: Iterable[str], *, force: bool
) -> Iterator[Counts]:
    """Gives the counts so far after each batch. A batch is committed by itself."""
    check_submittable(source, kind)
    request, counts = PageRequest(source, kind), Counts()
    with closing(KeysOnDisk()) as listed, closing(KeysOnDisk()) as waiting:
        with session.transaction() as connection:
            announce_rules(connection, source)
        with session.transaction(read_only=True) as connection:
            for batch in () if force else waiting_batches(connection, source.name):
                waiting.add(batch.keys)
        for chunk in chunks(urls, BATCH_SIZE):
            by_key: dict[bytes, str] = {}
            with_logins: dict[bytes, str] = {}
            for given in map(source.as_submitted, chunk):
                url = split_login(given)[0]
                by_key.setdefault(key := request.key(url), url)
                with_logins.setdefault(key, given)
            keys = listed.add(by_key)
            new = {key: by_key[key] for key in keys}
            with session.transaction(read_only=True) as connection:
                known = known_keys(connection, source.name, keys)
                known |= _known_from_the_shared_scope(connection, source, kind, new)
                compacted = _compacted(connection, source, kind, by_key)
            repeated, keys = len(chunk) - len(keys), [key for key in keys if key not in compacted]
            deleted = sum(known.values())
            queued = (
                len(keys) - deleted if force else sum(key not in known and key not in waiting for key in keys)
            )
            if keys:  # known ones too, since another source may have found them
                is_backfill = counts["queued"] + queued > _MOST_TOLD
                with session.transaction() as connection:
                    if is_backfill:  # the last one's summary may still stand for pages that are retried
                        forget_told_tallies(connection, (source.name, Cause.BACKFILL), math.inf)
                    batch = Submit(keys, [with_logins[key] for key in keys], kind, force, is_backfill)
                    send_batch(connection, source.name, batch, queued)
            seen = len(chunk) - repeated - queued - deleted
            counts.update({"queued": queued, "seen": seen, "deleted": deleted, "repeated": repeated})
            yield counts


def _known_from_the_shared_scope(
    connection: Connection, source: Source, kind: str, urls: dict[bytes, str]
) -> dict[bytes, bool]:
    """Those that the source had before an edit, such as adding `keep`, gave it a scope of its own."""
    if kind != AUTO_ARTICLE or source.scope(kind) == SHARED_SCOPE:
        return {}
    former = {task_key(SHARED_SCOPE, kind, url): key for key, url in urls.items()}
    return {former[key]: deleted for key, deleted in keys_offered_by(connection, source.name, former).items()}


def _compacted(connection: Connection, source: Source, kind: str, urls: dict[bytes, str]) -> set[bytes]:
    if not (seen := SeenFilter(connection, source.name)):
        return set()
    keys = {each: key for key, url in urls.items() for each in keys_to_look_for(source, kind, url, key)}
    return {keys[key] for key in seen.among(keys)}
