"""A cache whose entries last for a time, and whose size is bounded."""

import time
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Expiring(Generic[K, V]):
    def __init__(self, seconds: float, most: int = 10_000) -> None:
        self._seconds, self._most = seconds, most
        self._entries: dict[K, tuple[float, V]] = {}  # the oldest first

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        return entry[1] if entry and time.monotonic() < entry[0] else None

    def put(self, key: K, value: V) -> None:
        self.forget(key)
        self._entries[key] = time.monotonic() + self._seconds, value
        if len(self._entries) > self._most:
            self.forget(next(iter(self._entries)))

    def forget(self, key: K) -> None:
        self._entries.pop(key, None)
