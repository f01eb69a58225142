"""`keep_pages`: deleting kept responses once they are old."""

from mole.database.clock import read_clock
from mole.database.sources import read_sources
from mole.storage.storage import Storage


def expire_responses(storage: Storage, now: float) -> None:
    with storage.archive.responses() as responses:
        scopes = responses.scopes()
    with storage.database.transaction(read_only=True) as connection:
        sources = [row.source for row in read_sources(connection) if row.source] if scopes else []
        clock = read_clock(connection, now)
    clock.advance(now)  # no scheduler may have seen yet that it has jumped
    number = clock.number(clock.trusted(now))
    keeps = {source.own_scope: source.keeps_pages_for for source in sources}
    for scope in scopes:
        keep_for = keeps.get(scope.name, scope.keep_for)  # its source may have been removed
        if number - scope.oldest_lease > keep_for * 1e6:
            storage.archive.expire_responses(scope.name, number - int(keep_for * 1e6))
    storage.archive.tidy(now, number)
