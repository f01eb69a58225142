"""Fitting things into messages of a bounded size."""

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


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    space = text.rfind(" ", most * 3 // 4, most)
    return text[: space if space > 0 else max(most - 1, 0)].rstrip() + "…"
