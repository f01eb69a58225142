"""The runs that two lists of words have in common, in time that is proportional to their length.

Myers' algorithm gives the shortest edit, but is quadratic, as difflib is. Where it would take too long, the
lists are first cut at words that stand once in each, as in patience diff. What cannot be cut is one change.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_ANCHOR_SIZES = 1, 4, 16  # in words. Longer ones serve texts with few different words, such as Chinese
_SPARE_STEPS, _SPARE_STEPS_AT_ONCE = 1_000_000, 100_000
_COMPARED_AT_ONCE = 64


class Run(NamedTuple):
    old: int
    new: int
    size: int


def common_runs(old: list[str], new: list[str]) -> list[Run]:
    """In order. No two are adjacent in both lists."""
    runs: list[Run] = []
    for run in _Matcher().match(old, new, 0, 0, _ANCHOR_SIZES):
        last = runs[-1] if runs else None
        if last and (last.old + last.size, last.new + last.size) == (run.old, run.new):
            runs[-1] = Run(last.old, last.new, last.size + run.size)
        elif run.size:
            runs.append(run)
    return runs


class _Matcher:
    def __init__(self) -> None:
        self._spare = _SPARE_STEPS

    def match(
        self, old: list[str], new: list[str], old_at: int, new_at: int, sizes: tuple[int, ...]
    ) -> Iterator[Run]:
        head = _common_length(old, new, 0, 0)
        tail = _common_length(old[head:][::-1], new[head:][::-1], 0, 0)
        yield Run(old_at, new_at, head)
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        old_at, new_at = old_at + head, new_at + head
        if (runs := self._shortest_edit(old, new)) is not None:
            yield from (Run(old_at + run.old, new_at + run.new, run.size) for run in runs)
        elif sizes:
            x = y = 0
            for next_x, next_y in [*_anchors(old, new, sizes[0]), (len(old), len(new))]:
                yield from self.match(old[x:next_x], new[y:next_y], old_at + x, new_at + y, sizes[1:])
                x, y = next_x, next_y
        yield Run(old_at + len(old), new_at + len(new), tail)

    def _shortest_edit(self, old: list[str], new: list[str]) -> list[Run] | None:
        """None if it takes too many steps."""
        if set(old).isdisjoint(new):
            return []
        own = 50 + (len(old) + len(new)) // 4
        steps, most = 0, own + min(self._spare, _SPARE_STEPS_AT_ONCE)
        # For each diagonal: how far into `old` a path has come, and its runs as a linked list.
        paths: dict[int, tuple[int, _Path]] = {1: (0, None)}
        edits = 0
        while steps < most:
            for diagonal in range(-edits, edits + 1, 2):
                if diagonal == -edits or (
                    diagonal < edits and paths[diagonal - 1][0] < paths[diagonal + 1][0]
                ):
                    x, path = paths[diagonal + 1]
                else:
                    x, path = paths[diagonal - 1]
                    x += 1
                y = x - diagonal
                if x < len(old) and y < len(new) and old[x] == new[y]:
                    size = _common_length(old, new, x, y)
                    path, x, y = (Run(x, y, size), path), x + size, y + size
                    steps += 1 + size // _COMPARED_AT_ONCE
                if x >= len(old) and y >= len(new):
                    self._spare -= min(self._spare, max(0, steps - own))
                    return _unlinked(path)
                paths[diagonal] = x, path
            edits += 1
            steps += edits
        self._spare -= min(self._spare, steps - own)
        return None


_Path = tuple[Run, "_Path"] | None


def _unlinked(path: _Path) -> list[Run]:
    runs = []
    while path:
        run, path = path
        runs.append(run)
    return runs[::-1]


def _common_length(old: list[str], new: list[str], x: int, y: int) -> int:
    size, most = 0, min(len(old) - x, len(new) - y)
    while size < most and old[x + size] == new[y + size]:
        ahead = size + _COMPARED_AT_ONCE
        is_same = not size % _COMPARED_AT_ONCE and old[x + size : x + ahead] == new[y + size : y + ahead]
        size = ahead if is_same else size + 1
    return min(size, most)


def _anchors(old: list[str], new: list[str], size: int) -> list[tuple[int, int]]:
    """The longest series of places, rising in both, of phrases of that size that stand once in each."""
    in_old, in_new = _unique_phrases(old, size), _unique_phrases(new, size)
    ends: list[int] = []  # for each length, the lowest place in `new` at which a series ends
    series: list[_Path] = [None]
    for phrase, x in in_old.items():
        if (y := in_new.get(phrase)) is not None:
            length = bisect_left(ends, y)
            ends[length : length + 1] = [y]
            series[length + 1 : length + 2] = [(Run(x, y, size), series[length])]
    places = [(run.old, run.new) for run in _unlinked(series[-1])]
    # One that follows another directly adds nothing.
    return places[:1] + [(x, y) for before, (x, y) in pairwise(places) if before != (x - 1, y - 1)]


def _unique_phrases(words: list[str], size: int) -> dict[int, int]:
    """Places by hash. A collision only makes a poor place to cut."""
    hashes = list(map(hash, zip(*(words[start:] for start in range(size)), strict=False)))
    counts = Counter(hashes)
    return {phrase: place for place, phrase in enumerate(hashes) if counts[phrase] == 1}
