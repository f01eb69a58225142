"""Each source's Bloom filter of the keys that it has compacted."""

from collections.abc import Collection

from sqlalchemy import Connection

from mole.database.seen_filter import SeenFilter, scopes_with_a_filter


class SeenStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.scopes = set(scopes_with_a_filter(connection))  # so that all others cost nothing

    def add(self, scope: str, keys: Collection[bytes]) -> None:
        if keys:
            self.scopes.add(scope)
            SeenFilter(self._connection, scope).add(keys)

    def among(self, scope: str, keys: Collection[bytes]) -> set[bytes]:
        return SeenFilter(self._connection, scope).among(keys) if scope in self.scopes else set()

    def forget(self, scope: str) -> None:
        self.scopes.discard(scope)
        SeenFilter(self._connection, scope).forget()
