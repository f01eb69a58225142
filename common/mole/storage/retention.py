"""Deleting what is old and goes with no deleted document: kept responses, and a watched page's versions."""

from collections import defaultdict

from mole.database.clock import read_clock
from mole.database.sources import read_sources
from mole.requests.page_request import poll_key
from mole.storage.storage import Storage
from mole.units import parse_duration


def expire_archive(storage: Storage, now: float) -> None:
    with storage.archive.responses() as responses:
        scopes = responses.scopes()
    with storage.database.transaction(read_only=True) as connection:
        sources = [row.source for row in read_sources(connection) if row.source]
        clock = read_clock(connection, now)
    clock.advance(now)  # no scheduler may have seen yet that it has jumped
    number = clock.number(clock.trusted(now))

    keeps, due = {source.own_scope: source.keeps_pages_for for source in sources}, {}
    for scope in scopes:
        keep_for = keeps.get(scope.name, scope.keep_for)  # its source may have been removed
        if number - scope.oldest_lease > keep_for * 1e6:
            due[scope.name] = number - int(keep_for * 1e6)
    storage.archive.expire_responses(due)

    # `keep` spares the document of a source's own URL, whose versions would otherwise pile up for ever.
    spared = defaultdict(list)
    for source in sources:
        if source.keep and (key := poll_key(source)):
            spared[source.keep].append(key)
    for keep, keys in spared.items():
        storage.archive.expire_versions(keys, number - int(parse_duration(keep) * 1e6))
    storage.archive.tidy(now, number)
