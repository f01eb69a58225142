"""Dividing things into batches of a bounded total size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(things: Iterable[T], room: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """In order. One that is larger than the room has a batch to itself."""
    batch: list[T] = []
    used = 0
    for thing in things:
        if batch and used + size(thing) > room:
            yield batch
            batch, used = [], 0
        batch.append(thing)
        used += size(thing)
    if batch:
        yield batch
